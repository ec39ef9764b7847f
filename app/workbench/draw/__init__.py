"""The Draw step: a model is built and changed by pointing at its trees."""
