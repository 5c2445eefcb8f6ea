"""Heads, the Auto class, and the folders that they are saved in."""
