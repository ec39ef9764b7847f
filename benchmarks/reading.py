"""Times `read_counts` on large simulated files, beside pandas parsing the same file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mpt_core as mpt
from benchmarks.measuring import cpu_seconds, print_header, print_row

ROWS = 1_000_000


def main() -> None:
    """Print a Markdown table."""
    model, random, row = mpt.catalog.model("2htm"), np.random.default_rng(0), np.arange(ROWS)
    wide = pd.DataFrame({"id": row} | {c: random.integers(60, size=ROWS) for c in model.categories})
    trials = {"id": row // 200, "response": random.choice(model.categories, ROWS), "rt": row % 977}
    tables = {
        "100,000 people, wide": wide[:100_000],
        "1,000,000 people, wide": wide,
        "1,000,000 counts, long": wide[: ROWS // 4].melt("id", var_name="category"),
        "1,000,000 trials": pd.DataFrame(trials),
    }
    print_header("file", "read_counts (s)", "pandas.read_csv as text (s)", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        for name, table in tables.items():
            table.to_csv(file, index=False)
            ours = cpu_seconds(partial(mpt.read_counts, file, model))
            theirs = cpu_seconds(partial(pd.read_csv, file, dtype=str))
            print_row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    main()
