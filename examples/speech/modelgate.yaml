task: transcription
predictions: candidate.csv
baseline: production.csv
columns: {group: speaker}
normalize: [case, punctuation]
gates:
  - {metric: wer, max: 0.1, max_regression: 0.005}
  - {metric: wer, by: channel, max_regression: 0.005, judge: best_case}
  - {metric: exact_match, min: 0.5}
