"""What is learned from a result file and its decisions."""
