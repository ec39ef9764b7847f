"""Finds rows that only add up other rows, whatever they are called."""

import numpy as np

from mpt_core.arrays import Floats

# With fewer rows or responses, a row may equal a sum by chance.
_FEWEST_ROWS, _FEWEST_RESPONSES = 3, 20


def total_rows(values: Floats) -> list[int]:
    """The rows that sum, in every category, those above them since the last such row.

    A first row that sums all the others counts too.
    """
    sizes = values.sum(axis=1)
    if len(values) <= _FEWEST_ROWS:
        return []
    large = sizes >= max(_FEWEST_RESPONSES, 2 * np.median(sizes))
    if large[0] and _sums(values[0], values[1:]):
        return [0]
    before = np.cumsum(sizes) - sizes
    found, start = [], 0
    for row in np.flatnonzero(large).tolist():
        if before[row] - before[start] == sizes[row] and _sums(values[row], values[start:row]):
            found.append(row)
            start = row + 1
    return found


def _sums(row: Floats, parts: Floats) -> bool:
    return bool((parts.sum(axis=0) == row).all() and parts.any(axis=1).sum() >= _FEWEST_ROWS)
