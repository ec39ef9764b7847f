"""Changes a model the way a drawing is changed. Every edit returns a new, valid model."""
