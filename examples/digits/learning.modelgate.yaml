predictions: predictions/narrow-1000.csv
sets:
  narrow-100: predictions/narrow-100.csv
  narrow-100-training: {path: predictions/narrow-100-training.csv, paired: false}
  narrow-300: predictions/narrow-300.csv
  narrow-300-training: {path: predictions/narrow-300-training.csv, paired: false}
  narrow-1000-training: {path: predictions/narrow-1000-training.csv, paired: false}
  shallow-100: predictions/shallow-100.csv
  shallow-100-training: {path: predictions/shallow-100-training.csv, paired: false}
  shallow-300: predictions/shallow-300.csv
  shallow-300-training: {path: predictions/shallow-300-training.csv, paired: false}
  shallow-1000: predictions/shallow-1000.csv
  shallow-1000-training: {path: predictions/shallow-1000-training.csv, paired: false}
gates:
  - {metric: accuracy, min: 0.85}
studies:
  - name: narrow-kernel
    metric: accuracy
    target: 0.98
    learning_curve:
      - {training: narrow-100-training, validation: narrow-100}
      - {training: narrow-300-training, validation: narrow-300}
      - {training: narrow-1000-training, validation: predictions}
  - name: shallow-tree
    metric: accuracy
    target: 0.98
    learning_curve:
      - {training: shallow-100-training, validation: shallow-100}
      - {training: shallow-300-training, validation: shallow-300}
      - {training: shallow-1000-training, validation: shallow-1000}
