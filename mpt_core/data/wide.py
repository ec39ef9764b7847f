"""Tables with a column per category. A row holds every tree, or the one that it names."""

from difflib import get_close_matches

import numpy as np

from mpt_core.arrays import Floats, sum_by
from mpt_core.checks import listed
from mpt_core.data.cells import count_column
from mpt_core.data.columns import Columns
from mpt_core.data.foreign import foreign_columns, withhold
from mpt_core.data.names import loose, numbered
from mpt_core.data.reading import Grouping, Reading
from mpt_core.data.table import check_cell_count
from mpt_core.errors import MptError
from mpt_core.model import Model

_MISSING_CODES = (99, 999, 9999)


def wide_counts(reading: Reading) -> tuple[Floats, Grouping]:
    """The counts, and the rows of the table that each row of them comes from."""
    found, table, model = reading.found, reading.table, reading.model
    check_cell_count(len(table) * len(model.categories), table.name)
    trees = reading.trees() if found.layout == "trees" else None
    values = np.zeros((len(table), len(model.categories)))
    for category in range(len(model.categories)):
        possible = reading.designs.possible[reading.designs.of_row, category]
        own = True if trees is None else trees == reading.tree_of[category]
        if (position := found.categories.get(category)) is None:
            if (possible & own).any():
                raise missing_columns(found, model)
            continue
        counts = count_column(table, position)
        if trees is not None:
            users = [reading.tree_of[c] for c, i in found.categories.items() if i == position]
            if (stray := (counts > 0) & ~np.isin(trees, users)).any():
                row = int(stray.argmax())
                message = f"The tree {model.trees[trees[row]].name} has no such category."
                raise table.error(message, row, position)
        categories = np.full(len(table), category)
        counts = np.where(own, counts, 0)
        values[:, category] = reading.checked(counts, possible & own, categories, position)
    reading.remarks += _remarks(found, model)
    if trees is None:
        _check_no_missing_codes(found, values)
        foreign = foreign_columns(reading, values)
        conditions = reading.conditions([i for i in found.spare if i not in foreign])
        withhold(reading, values, foreign, conditions)
        return values, Grouping(np.arange(len(table)), conditions)
    grouping = reading.grouping(trees, list(model.tree_slices))
    return sum_by(grouping.groups, values), grouping


def missing_columns(found: Columns, model: Model) -> MptError:
    """The error for categories that have no column."""
    missing = [name for i, name in enumerate(model.categories) if i not in found.categories]
    spare = {loose(name): name for i in found.spare if (name := found.table.header[i])}
    message = f"There is no column for {listed(missing)}."
    if not found.table.header_line and found.table.header[:1] == ("column 1",):
        message = (
            f"Nothing names the {len(found.table.header):,} columns. Add a first line with the "
            f"model's {len(missing):,} categories: {listed(missing)}."
        )
    elif len(missing) == 1 and (close := get_close_matches(loose(missing[0]), spare, n=1)):
        message += f" If it is {spare[close[0]]}, rename that column."
    elif spare:
        message += f" Columns are matched by name, and these are left: {listed(spare.values())}."
    if not found.categories and (numbered(model) or model.notes.in_data_order):
        message += (
            f" To be taken in order, exactly {len(missing):,} columns must hold numbers, besides "
            f"id and group{'' if numbered(model) else ', and have no header'}."
        )
    if any("\\x" in name for name in found.table.header):
        message += " For letters such as ä, save the file as CSV in UTF-8."
    return found.table.error(message)


def _check_no_missing_codes(found: Columns, values: Floats) -> None:
    """SPSS users mark a missing value as 99 or 999, far above anyone's number of trials."""
    coded = np.isin(values, _MISSING_CODES)
    others = values.sum(axis=1)[~coded.any(axis=1)]
    if len(others) >= 5 and (wrong := coded & (values > others.max())).any():
        row, category = np.argwhere(wrong)[0].tolist()
        message = (
            f"Does {values[row, category]:.0f} mark a missing value? It is more than any other "
            "row holds in all. Give the count, or delete the row."
        )
        raise found.table.error(message, row, found.categories[category])


def _remarks(found: Columns, model: Model) -> list[str]:
    table = found.table
    pairs = [(model.categories[c], table.header[i]) for c, i in sorted(found.categories.items())]
    renamed = [f"{name} from {column}" for name, column in pairs if loose(name) != loose(column)]
    remarks = []
    if found.by_position:
        remarks.append(f"The columns were taken in order: {listed(renamed)}.")
    elif renamed:
        remarks.append(f"The counts were taken as follows: {listed(renamed)}.")
    return remarks
