predictions: predictions/svm.csv
sets:
  neighbours: predictions/neighbours.csv
  bayes: predictions/bayes.csv
gates:
  - {metric: recall, per_class: true, min: 0.95}
studies:
  - compare: [predictions, neighbours, bayes]
    metric: accuracy
    also:
      - {metric: f1, average: macro}
      - {metric: recall, class: 8}
