"""Columns that are one of several choices."""
