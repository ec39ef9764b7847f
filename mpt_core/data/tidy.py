"""Leaves out the rows of a table that are not data: totals, notes and repeated headers."""

import re
from dataclasses import replace

import numpy as np

from mpt_core.data.table import Table

_SUMMARY = re.compile(
    r"(?:(?:grand|column) )?(?:totals?|sums?|summe|gesamt\w*|means?|average|median|sd|se):?",
    flags=re.IGNORECASE,
)
_FOOTER_ROWS = 20


def without_asides(table: Table) -> Table:
    """The table's rows of data. A remark tells of each total or note that was left out."""
    empty, header = np.ones(len(table), bool), np.ones(len(table), bool)
    for column in table.columns:
        empty &= np.array([level == "" for level in column.levels], bool)[column.codes]
        header &= np.array([level == column.name for level in column.levels], bool)[column.codes]
    first = table.columns[0]
    comment = np.array([bool(re.match(r"#(?![0-9N])", text)) for text in first.levels], bool)
    numbered = all(table.number(name) is not None for name in table.header)
    aside = empty | comment[first.codes] | (header & (not numbered and len(table.columns) > 1))
    table = table.select(~aside) if aside.any() else table

    end, remarks = len(table), []
    while end > max(1, len(table) - _FOOTER_ROWS) and (kind := _footer(table, end - 1)):
        end -= 1
        line = table.lines[end]
        remarks.append(f"{f'Line {line}' if line > 0 else f'Row {-line}'} is {kind}: left out.")
    if not remarks:
        return table
    return replace(table.select(np.arange(end)), remarks=(*table.remarks, *reversed(remarks)))


def _footer(table: Table, row: int) -> str | None:
    """What a last row is, if it is not data."""
    cells = [column.cell(row) for column in table.columns]
    numbers = [table.number(cell) for cell in cells]
    if len(cells) > 1 and numbers[0] is None and not any(cells[1:]) and re.search(r"\s", cells[0]):
        return "a note"
    for column, cell in zip(table.columns, cells, strict=True):
        # In a column of responses or conditions, the word would come more than once.
        if _SUMMARY.fullmatch(cell) and (column.codes == column.codes[row]).sum() == 1 < row:
            return "a summary of the rows above"
    filled = [i for i, cell in enumerate(cells) if cell]
    if len(filled) < 2 or None in numbers or row < (2 if len(filled) < len(cells) else 3):
        return None
    for position in filled:
        column = table.columns[position]
        values = np.array([table.number(level) for level in column.levels], float)
        if np.nansum(values[column.codes[:row]]) != numbers[position]:
            return None
    return "the sum of the rows above" if any(numbers[i] for i in filled) else None
