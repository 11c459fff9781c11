task: scored
predictions: candidate.csv
baseline: production.csv
columns: {id: task, repeat: trial, error: error}
features: [topic]
gates:
  - {metric: rows, min: 40}
  - {metric: mean, column: solved, on_error: 0, better: higher, max_regression: 0.02, judge: best_case}
  - {metric: pass_all_k, column: solved, on_error: 0, k: 3, min: 0.3}
  - {metric: quantile, column: seconds, at: 0.95, on_error: skip, max: 30}
  - {metric: failure_rate, max: 0.05}
