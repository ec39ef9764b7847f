"""Figures and diagrams, each built from expressions in the controls."""
