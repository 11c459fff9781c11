"""What to do about a miss: wrong rows, weak slices, cut-offs and studies."""
