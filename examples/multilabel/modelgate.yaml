task: multilabel
predictions: predictions.csv
columns:
  score: [business, health, science, sport]
gates:
  - {metric: f1, average: macro, min: 0.8}
  - {metric: recall, per_class: true, min: 0.75}
  - {metric: hamming_loss, max: 0.15}
