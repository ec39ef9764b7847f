"""A report as CSV, and a result as JSON."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mpt_core.report.blocks import Block, Caution, Table
from mpt_core.report.numbers import Cell


def to_csv(blocks: Iterable[Block]) -> str:
    """The blocks as CSV, with an empty row between them. A lone table is a plain rectangle."""
    out, blocks = io.StringIO(), list(blocks)
    writer = csv.writer(out, lineterminator="\n")
    for position, block in enumerate(blocks):
        rows: list[Sequence[Cell]] = [[]] if position else []
        if isinstance(block, Table):
            rows += [[block.title]] if block.title and len(blocks) > 1 else []
            rows += [list(block.columns), *block.rows]
        else:
            rows.append([f"Caution: {block.text}" if isinstance(block, Caution) else block.text])
        writer.writerows(map(spreadsheet_cell, row) for row in rows)
    return out.getvalue()


def spreadsheet_cell(cell: Cell) -> Cell:
    """The cell, with an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return None if cell is None or math.isnan(cell) else cell
    text = " ".join(cell.splitlines())
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def plain(value: Any) -> Any:
    """The value in JSON's own types. A number that is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    return [plain(item) for item in value]
