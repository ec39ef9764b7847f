"""The pages that draw, fit and plan any model."""
