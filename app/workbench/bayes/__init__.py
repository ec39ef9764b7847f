"""The Bayes step: a hierarchical fit and its result."""
