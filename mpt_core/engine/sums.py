"""A fixed sparse matrix, without the import time of scipy.sparse."""

import numpy as np
from numpy.typing import NDArray

from mpt_core.checks import Floats

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

_BLOCK = 1_000_000  # numbers in the working arrays of one block
_DENSE_GAIN = 40  # a dense product does about this many entries in the time of one gathered
_SMALL = 30_000  # entries; gathering has an overhead that a matrix this small never repays


class Sums:
    """Adds weighted rows of an array into other rows: `out[target] += weight * rows[source]`."""

    def __init__(
        self, target: Indices, source: Indices, shape: tuple[int, int], weight: Indices | int = 1
    ) -> None:
        self.size = shape[0]
        weights = np.ones(len(target)) * weight
        self.matrix = None
        if shape[0] * shape[1] <= _SMALL + _DENSE_GAIN * len(target):
            entries = np.bincount(target * shape[1] + source, weights, shape[0] * shape[1])
            self.matrix = entries.reshape(shape)
        else:
            order = np.argsort(target, kind="stable")
            self.source, self.weight = source[order], weights[order, None]
            self.filled, self.firsts = np.unique(target[order], return_index=True)

    def __call__(self, rows: Floats) -> Floats:
        """The sums, over the first axis of an array of two or more."""
        if rows.ndim > 2:
            flat = rows.reshape(len(rows), rows.shape[1] * rows.shape[2])
            return self(flat).reshape(self.size, *rows.shape[1:])
        if self.matrix is not None:
            return self.matrix @ rows
        out = np.zeros((self.size, rows.shape[1]))
        out[self.filled] = np.add.reduceat(rows[self.source] * self.weight, self.firsts)
        return out


def pairs_within(groups: Indices) -> tuple[Indices, Indices]:
    """Every pair of positions i <= j that hold the same value of a sorted array."""
    positions = np.arange(len(groups))
    partners = np.searchsorted(groups, groups, side="right") - positions
    first = np.repeat(positions, partners)
    return first, np.arange(len(first)) - np.repeat(
        partners.cumsum() - partners - positions, partners
    )


def blocks(count: int, width: int) -> list[slice]:
    """Slices of `count` items, each needing `width` numbers, that keep memory small and flat."""
    size = max(1, _BLOCK // max(width, 1))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
