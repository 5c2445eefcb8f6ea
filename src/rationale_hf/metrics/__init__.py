"""Arithmetic on predictions. Nothing here calls a model."""
