"""Run a model over a dataset and measure its evidence."""
