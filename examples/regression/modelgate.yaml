task: regression
predictions: predictions.csv
features: [age, sex, bmi]
gates:
  - {metric: mae, by: sex, max: 50}
  - {metric: bias, min: -5, max: 5}
  - {metric: rmse, against: trivial, min_improvement: 0.2, relative: true}
