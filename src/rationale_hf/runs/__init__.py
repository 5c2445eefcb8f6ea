"""Result files: their lines, what they say of their run, resuming, and the identity of each report."""
