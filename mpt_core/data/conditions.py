"""Data with a condition column, set beside a model that is replicated over its values."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mpt_core.data.counts import Counts, cell_text, factorize
from mpt_core.errors import MptError
from mpt_core.model import Model
from mpt_core.model.replicate import replicate


def over_conditions(
    model: Model, counts: Counts, column: str, shared: Collection[str] = ()
) -> tuple[Model, Counts]:
    """The model replicated over the values of a column, and the counts for that model.

    A person's rows become one where their covariates agree. Conditions that a row did not take
    part in have no trials there.
    """
    column = counts.column_name(column)
    codes, cells = factorize(counts.column(column))
    if len(cells) < 2:
        raise MptError(f"The column {column} has one value only, so it is no condition.")
    joint = replicate(model, map(cell_text, cells), shared)
    values = np.zeros((len(counts), len(cells), len(counts.categories)))
    values[np.arange(len(counts)), codes] = counts.values
    others = tuple(name for name in counts.conditions if name != column)
    spread = replace(
        counts,
        categories=joint.categories,
        values=values.reshape(len(counts), -1),
        conditions=others,
        separate=False,
    )
    if counts.person and counts.person != column:
        return joint, spread.summed(counts.person, *others)
    # With no people to keep apart, one row per condition is one table of totals.
    totals = counts.groups(column, *others, *counts.covariates).max() + 1 == len(counts)
    return joint, spread.summed(*others) if totals else spread
