"""Training rows made from a result file and its decisions."""
