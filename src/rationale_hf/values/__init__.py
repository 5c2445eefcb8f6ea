"""Numbers and choices: patterns find the candidates in a text, and rules say which belong to the thing named."""
