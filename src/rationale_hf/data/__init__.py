"""Read files into the rows that training and evaluation take."""
