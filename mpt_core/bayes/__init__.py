"""Bayesian fits. The only importer of NumPyro."""
