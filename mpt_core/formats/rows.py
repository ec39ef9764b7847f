"""Finds the table among the rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpt_core.data.counts import Indices, Positions, cell_text
from mpt_core.data.table import (
    Column,
    Table,
    check_cell_count,
    check_row_count,
    coded_column,
    column_from,
)

Row = tuple[int, Sequence[Any]]
"""A line's number and its cells."""

_SAMPLE = 60  # rows among which the header is looked for
_CHUNK_ROWS = 250  # few enough to stay in the processor's cache


def table_from_rows(name: str, rows: Iterable[Row], *, ragged: bool = False) -> Table | None:
    """The table in the rows of a file, below any title; None if they are empty.

    With `ragged`, spaces divide the cells, so that a title may look wider than the table.
    """
    filled = (row for row in rows if any(row[1]) or 0 in row[1])
    sample = [(line, list(map(cell_text, cells))) for line, cells in islice(filled, _SAMPLE)]
    if not (sample := [row for row in sample if any(row[1])]):
        return None
    top = _header_position([cells for _, cells in sample], ragged)
    (header_line, header), body = sample[top], sample[top + 1 :]
    if body and all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body):
        header = ["", *header]  # R writes no name over its row names
    lines, columns = _read_columns(name, header, chain(body, filled))
    table = Table(name, tuple(columns), lines, header_line)
    for position, column in enumerate(columns[len(header) :], start=len(header)):
        if column.levels != [""] and not _is_note(table, column):
            row = int(np.argmax(column.texts() != ""))
            message = f"This row has more cells than the {len(header)} of line {header_line}."
            raise table.error(message, row, position)
    return replace(table, columns=table.columns[: len(header)])


def _header_position(rows: Sequence[list[str]], ragged: bool) -> int:
    """The first row that is filled across the table's width, as a title or a note is not."""
    widths = [max(i for i, cell in enumerate(row, start=1) if cell) for row in rows]
    tally = Counter(widths[len(rows) // 2 :] if ragged else (w for w in widths if w > 1))
    width = max(tally, key=lambda w: (tally[w], w), default=1)
    for position, row in enumerate(rows):
        named_rows = (
            len(row) == width - 1 > 2 and all(row) and set(widths[position + 1 :]) == {width}
        )
        spans = widths[position] == width if ragged else widths[position] >= width
        remark = row[0].startswith("#") and (ragged or len(row[0]) > 1) and len(rows) > position + 2
        if (spans or named_rows) and 2 * sum(map(bool, row)) > width and not remark:
            return position
    return 0


def _read_columns(
    name: str, header: list[str], rows: Iterator[Row]
) -> tuple[Indices, list[Column]]:
    """Turn rows into columns, a chunk at a time so that few cells are held as objects."""
    positions: list[Positions] = []
    parts: list[list[NDArray[np.int32]]] = []
    lines: list[int] = []
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        numbers, cells = zip(*chunk, strict=True)
        check_row_count(len(lines) + len(chunk), name)
        width = max(len(header), len(parts), *map(len, cells))
        check_cell_count(width * (len(lines) + len(chunk)), name)
        while len(parts) < width:
            positions.append(Positions({"": 0} if lines else {}))
            parts.append([np.zeros(len(lines), np.int32)])
        for index, column in enumerate(zip_longest([""] * width, *cells, fillvalue="")):
            parts[index].append(positions[index].of(column[1:]))
        lines += numbers
    if not lines:
        return np.zeros(0, np.intp), [column_from(title, []) for title in header]
    columns = [
        coded_column(title, np.concatenate(codes), distinct)
        for title, codes, distinct in zip(chain(header, repeat("")), parts, positions, strict=False)
    ]
    return np.array(lines, np.intp), columns


def _is_note(table: Table, column: Column) -> bool:
    """Whether a column beyond the header holds words only, so that no count can have slipped."""
    return not any(level and table.number(level) is not None for level in column.levels)
