extends: ../policy.yaml
name: upsell
predictions: predictions.csv
gates:
  - {metric: precision, class: 1, min: 0.7}
