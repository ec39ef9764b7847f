"""The pages' scripts, styles, templates and prose."""
