"""Counts, matched to a model by name."""
