predictions: ../fraud/candidate.csv
gates:
  # Defined in conftest.py.
  - {metric: review_yield, min: 0.9}
