"""People's decisions on a result file: making them, keeping them, and using them."""
