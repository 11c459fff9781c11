task: ranking
predictions: predictions.csv
baseline: production.csv
truth: queries.csv
gates:
  - {metric: rows, min: 50}
  - {metric: hit_rate, k: 5, min: 0.7}
  - {metric: ndcg, k: 10, max_regression: 0.01, judge: best_case}
  - {metric: ndcg, k: 10, by: kind, max_regression: 0.01, judge: best_case}
