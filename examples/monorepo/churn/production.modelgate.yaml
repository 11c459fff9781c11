extends: staging.modelgate.yaml
name: churn-$country
baseline: production/$country.csv
gates:
  # Takes the place of the policy's gate of this name.
  - {name: floor, metric: recall, class: 1, min: 0.8}
  - {metric: accuracy, max_regression: 0.03}
