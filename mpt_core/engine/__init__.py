"""Maximum likelihood on arrays, batched over data sets and starts."""
