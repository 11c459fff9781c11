# What every model in this repository must meet. pytest does not collect a file of this name.
gates:
  - {metric: rows, min: 80}
  - {name: floor, metric: recall, class: 1, min: 0.6}
