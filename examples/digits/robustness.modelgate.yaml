predictions: predictions/svm.csv
sets:
  faint: predictions/faint.csv
  speckled: predictions/speckled.csv
  shifted: predictions/shifted.csv
gates:
  - {metric: accuracy, of: speckled, against: predictions, max_regression: 0.05}
studies:
  - {robustness: [faint, speckled, shifted], metric: accuracy}
