# Class 0 is malignant and class 1 benign.
name: tumours
predictions: build/predictions.csv
baseline: production.csv
releases: releases.jsonl
model: build/model.pkl
gates:
  - {metric: recall, class: 0, min: 0.9}
  - {metric: accuracy, max_regression: 0.01, max_decline: 0.03}
  - {metric: log_loss, max: 0.3, max_regression: 0.02}
