"""Reads counts for a model from a file, a DataFrame or a dict."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from mpt_core.checks import known
from mpt_core.data.counts import Counts, cell_text
from mpt_core.formats.source import as_text, read_bytes
from mpt_core.model import Model


def read_counts(source: Any, model: Model) -> Counts:
    """The counts in `source`, matched to the model's categories by name."""
    if isinstance(source, Counts):
        return source
    if isinstance(source, str | Path):
        header, *rows = csv.reader(as_text(read_bytes(source), str(source)).splitlines())
        source = dict(zip(header, zip(*rows, strict=True), strict=True))
    table = {name: np.atleast_1d(source[name]).tolist() for name in source}

    def numbers(name: str) -> Any:
        cells = table.pop(known("column", name, table))
        return np.array([0 if cell == "NA" else float(cell) for cell in cells])

    values = np.column_stack([numbers(name) for name in model.categories])
    covariates = {c.name: numbers(c.name) + np.zeros(len(values)) for c in model.covariates}
    labels = {k: np.array([cell_text(c) for c in v], dtype=object) for k, v in table.items()}
    person = next((name for name in labels if name.lower() == "id"), None)
    conditions = tuple(k for k, v in labels.items() if k != person and len(set(v)) > 1)
    return Counts(model.categories, values, covariates, labels, person, conditions)
