# Class 0 is malignant and class 1 benign.
predictions: predictions.csv
sets:
  training: {path: training.csv, paired: false}
gates:
  - {metric: accuracy, min: 0.92}
  - {metric: recall, class: 1, min: 0.9}
  - {metric: roc_auc, min: 0.9}
  # Overfitting: the validation rows may be only a little harder than the training rows.
  - {metric: accuracy, against: training, max_regression: 0.03}
