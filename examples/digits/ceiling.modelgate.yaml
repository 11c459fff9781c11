predictions: predictions/pipeline.csv
# In each set one more stage is given its perfect output.
sets:
  centring: predictions/perfect-centring.csv
  ink: predictions/perfect-ink.csv
  classifier: predictions/perfect-classifier.csv
gates:
  - {metric: accuracy, min: 0.9}
studies:
  - {ceiling: [centring, ink, classifier], metric: accuracy}
