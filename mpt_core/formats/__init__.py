"""Model files: one reader or writer per form."""
