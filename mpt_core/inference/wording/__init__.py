"""What each result says, in words, tables and JSON keys."""
