"""Tables with a column of category labels. A row holds one count, or one response."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mpt_core.arrays import Floats, Indices
from mpt_core.checks import listed
from mpt_core.data.cells import count_column
from mpt_core.data.columns import Columns
from mpt_core.data.counts import first_rows
from mpt_core.data.names import category_names
from mpt_core.data.reading import Grouping, Reading
from mpt_core.data.roles import crossed
from mpt_core.data.table import check_cell_count, is_missing
from mpt_core.model import Model


def long_counts(reading: Reading) -> tuple[Floats, Grouping]:
    """The counts, and the rows of the table that each row of them comes from."""
    found, table, width = reading.found, reading.table, len(reading.model.categories)
    categories = _categories(reading)
    grouping = reading.grouping(categories, reading.model.categories)
    first, cells = first_rows(grouping.groups), grouping.groups * width + categories
    check_cell_count(len(first) * width, table.name)
    possible, design = reading.designs.possible, reading.designs.of_row
    if found.layout == "trials":
        position, counts = found.roles["category"], np.ones(len(table))
        reading.remarks.append(f"Each row is one response, named in {table.header[position]}.")
        if found.person is None:
            reading.remarks.append(
                "No column is named id or subject, so people are not told apart and all trials "
                "count as independent. If a column holds ids, name it with --person."
            )
    else:
        position = found.roles["count"]
        counts, absent = count_column(table, position), possible[design[first]]
        absent.flat[cells] = False
        _report_absent(reading, absent, first)
    counts = reading.checked(counts, possible[design, categories], categories, position)
    values = np.bincount(cells, counts, len(first) * width).astype(float)
    return values.reshape(-1, width), grouping


def answered(found: Columns, model: Model) -> Columns:
    """The trials that have a response. NA is a response only where the model has it."""
    table, names = found.table, category_names(model)
    column = table.columns[found.roles["category"]]
    blank = [is_missing(text) and not names.find(text).positions for text in column.levels]
    if not any(blank):
        return found
    missed = np.array(blank)[column.codes]
    remark = f"Trials with no response are left out: {missed.sum():,} of {len(table):,}."
    return replace(found, table=replace(table.select(~missed), remarks=(*table.remarks, remark)))


def _categories(reading: Reading) -> Indices:
    """Each row's category, from its label and, if there is a column for it, its tree."""
    table, model, position = reading.table, reading.model, reading.found.roles["category"]
    column, names = table.columns[position], category_names(model)
    has_tree = "tree" in reading.found.roles
    trees = reading.trees() if has_tree else np.zeros(len(table), np.intp)
    pairs = crossed(trees, column.codes)
    found = []
    for row in first_rows(pairs):
        text, tree = column.cell(row), model.trees[trees[row]]
        among = range(len(model.categories))[model.tree_slices[tree.name]] if has_tree else None
        matches = sorted(names.find(text, among).positions)
        if len(matches) > 1:
            both = listed(model.categories[category] for category in matches)
            message = f"{text} fits {both}. Write one of those, or add a column named tree."
            raise table.error(message, row, position)
        if not matches and has_tree:
            kind = f"category of the tree {tree.name}"
            raise reading.unknown(kind, text, tree.categories, row, position)
        if not matches:
            raise reading.unknown("category", text, model.categories, row, position)
        found += matches
    return np.array(found, np.intp)[pairs]


def _report_absent(reading: Reading, absent: NDArray[np.bool_], first: Indices) -> None:
    """A long table may leave out its zeros, as R's count() does. An MDT file may not."""
    if not absent.any():
        return
    names, group = np.array(reading.model.categories), int(absent.any(axis=1).argmax())
    if reading.table.data_sets:
        message = f"This data set has no count for {listed(names[absent[group]])}."
        raise reading.table.error(message, first[group])
    missing = listed(names[absent.any(axis=0)])
    reading.remarks.append(f"Where there is no row for {missing}, the count is taken to be 0.")
