# challenge.py gives the predictions and the baseline. Class 0 is malignant and class 1 benign.
gates:
  - {metric: recall, class: 0, min: 0.75}
  - {metric: accuracy, max_regression: 0.01}
