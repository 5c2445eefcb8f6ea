"""Rank units, choose the evidence and verify it."""
