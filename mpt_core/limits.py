"""The largest inputs we take. Past one, we refuse at once and name it."""

BRANCHES = 20_000
FACTORS = 1_000_000
PARAMETERS = 2_000
BRACKET_DEPTH = 100
DATA_ROWS = 1_000_000
UPLOAD_BYTES = 10_000_000
