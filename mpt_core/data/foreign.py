"""Finds responses that a wide table counts but the model has no category for."""

import re

import numpy as np

from mpt_core.arrays import Floats
from mpt_core.checks import listed
from mpt_core.data import roles
from mpt_core.data.counts import first_rows
from mpt_core.data.design import describe
from mpt_core.data.names import loose
from mpt_core.data.reading import Reading

_UNANSWERED = re.compile(
    r".*(?:time_?d?_?out|omi[st]|missing|missed|skip|no[nt]?_?(?:resp|answer)|invalid|exclu|slow).*"
    r"|na|nr|none"
)


def foreign_columns(reading: Reading, values: Floats) -> dict[int, Floats]:
    """The counts in each spare column that seems to hold one more kind of response."""
    found, table, model = reading.found, reading.table, reading.model
    totals, foreign = values.sum(axis=1), {}
    # Where n_other is the number of candidates for other, n_dist says that dist is a response.
    paired = any(f"n_{category}" in reading.covariates for category in model.categories)
    for position in found.spare:
        name, codes, levels = column = table.columns[position]
        named = roles.is_condition(name) or roles.is_incidental(name)
        if position == found.person or (named and not _unanswered(name)):
            continue
        if not table.is_numeric(column):
            continue
        counts = np.nan_to_num([table.number(level) or 0 for level in levels])[codes]
        if not counts.any() or (counts < 0).any() or (counts % 1).any():
            continue
        left = min(0.7, len(table) / 40)  # in few rows, any column may even them out a little
        evens_out = len(table) > 5 and np.std(totals + counts) < left * np.std(totals)
        if evens_out or (paired and f"n_{name}" in table.header):
            foreign[position] = counts
    return foreign


def withhold(
    reading: Reading, values: Floats, foreign: dict[int, Floats], conditions: list[int]
) -> None:
    """Empty the conditions in which such responses occur: the model does not describe them.

    Trials with no answer are different. They are left out, and the others are fitted.
    """
    table = reading.table
    columns = [table.columns[position] for position in conditions]
    cells = roles.crossed(roles.combined(columns, len(table)), reading.designs.of_row)
    for position, counts in foreign.items():
        name = table.header[position]
        if _unanswered(name):
            reading.remarks.append(f"The {counts.sum():,.0f} trials in {name} are left out.")
            continue
        problem = f"The column {name} seems to count responses, but the model has no such category"
        advice = "Use a model that has it or, if those trials do not matter, delete the column."
        affected = np.unique(cells[counts > 0])
        rows = np.isin(cells, affected)
        values[rows] = 0
        reading.withheld.add(position)
        if not values.any():
            raise table.error(f"{problem}. {advice}")
        names = dict.fromkeys(
            f" of {', '.join(column.cell(row) for column in columns)}"
            if columns
            else describe(reading.covariates, row)
            for row in first_rows(cells)[affected]
        )
        reading.remarks.append(
            f"{problem}. Estimates without them would be wrong, so the {rows.sum():,} rows "
            f"{listed(map(str.strip, names))} are not fitted. {advice}"
        )


def _unanswered(name: str) -> bool:
    return bool(_UNANSWERED.fullmatch(loose(name)))
