# Class 0 is malignant and class 1 benign.
predictions: build/predictions.csv
baseline: production.csv
gates:
  - {metric: recall, class: 0, min: 0.8}
  - {metric: accuracy, max_regression: 0.01}
