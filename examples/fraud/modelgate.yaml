# This file fails on purpose: the candidate is better overall, but misses more fraud in the north.
predictions: candidate.csv
baseline: production.csv
features: [region, channel, amount]
gates:
  - {metric: recall, by: region, max_regression: 0.05}
  - {metric: f1, min_improvement: 0.02, judge: worst_case}
  - {metric: precision, min: 0.85}
  - {metric: cost, costs: {fp: 1, fn: 10}, max_regression: 0}
