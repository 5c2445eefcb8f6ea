"""Read findings from a report: find each mention, read it in its sentence, and combine the mentions."""
