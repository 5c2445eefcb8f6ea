"""Show results to people: pages, the terminal and spreadsheets."""
