"""The explorers: what each one shows, and where."""
