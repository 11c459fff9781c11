# This file fails on purpose: accuracy hides that 4 of the 33 malignant tumours are missed.
predictions: predictions.csv
gates:
  - {metric: accuracy, min: 0.92}
  - {metric: recall, class: 0, min: 0.9}
