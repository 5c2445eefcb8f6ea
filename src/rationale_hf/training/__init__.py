"""Trainers that teach a model to rest on the right evidence."""
