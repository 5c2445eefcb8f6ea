"""Columns that are a number: sizes, counts and readings."""
