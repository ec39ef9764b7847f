"""Plans in words and tables."""
