# Class 0 is malignant and class 1 benign.
predictions: build/predictions.csv
baseline: production.csv
model: build/model.pkl
gates:
  - {metric: recall, class: 0, min: 0.9}
  - {metric: accuracy, max_regression: 0.01}
  - {metric: log_loss, max: 0.3, max_regression: 0.02}
