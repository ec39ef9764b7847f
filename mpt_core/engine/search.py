"""The search for each data set's global minimum of G², from as many starts as it seems to need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mpt_core.checks import Floats
from mpt_core.engine.descent import Minima, descend, tolerance
from mpt_core.engine.design import Design
from mpt_core.engine.likelihood import Likelihood
from mpt_core.engine.region import Region
from mpt_core.engine.sums import Flags, Indices, blocks
from mpt_core.progress import Progress, silent

_FIRST_STARTS, _BESIDE_A_WARM_START, _MORE_STARTS = 8, 3, 24
_SAME_FIT = 1e-7


@dataclass(frozen=True)
class Solution:
    """The best fit found for each data set."""

    x: Floats
    """The free parameters: (S, F)."""
    g2: Floats
    """Infinite where the model rules out a response that was given."""
    converged: Flags
    spread: Floats
    """The range of every parameter over the solutions that fit as well: (S, P)."""
    rival: Floats
    """Of those solutions, the one furthest from `x`."""


def maximise(
    design: Design,
    counts: Floats,
    *,
    start: Floats | None = None,
    seed: int = 0,
    progress: Progress = silent,
    region: Region | None = None,
) -> Solution:
    """The maximum-likelihood fit to each data set's counts, which need not be whole.

    `start` is a point near the answer, for all data sets or for each. Every data set gets the
    same random starts, so its result does not depend on the others in the batch.
    """
    sets, free = len(counts), len(design.model.free_parameters)
    region = region or Region.of(design.model, sets)
    random = np.random.default_rng(seed)
    first = _starts(_FIRST_STARTS if start is None else _BESIDE_A_WARM_START, free, random)
    more = _starts(_MORE_STARTS, free, random)
    best = Solution(
        np.empty((sets, free)),
        np.empty(sets),
        np.empty(sets, dtype=bool),
        np.empty((sets, len(design.model.parameters))),
        np.empty((sets, free)),
    )
    for block in blocks(sets, design.width * (len(first) + 1)):
        part, rows = region.take(block), np.arange(block.start, block.stop)
        likelihood = design.take(block).likelihood(counts[block])
        run = partial(
            _from_each, likelihood, part, design.width, partial(progress, block.start, sets)
        )
        starts = _scaled(first, part)
        if start is not None:
            warm = np.broadcast_to(start, (sets, free))[block, None]
            starts = np.concatenate([warm, starts], axis=1)
        margin = _SAME_FIT + 10 * tolerance(likelihood)[:, None]
        found = run(rows - block.start, starts)
        _record(best, rows, design, found, margin)
        if len(unsure := np.flatnonzero(_in_doubt(found, margin))):
            further = run(unsure, _scaled(more, part.take(unsure)))
            joined = (
                np.concatenate([a[unsure], b], 1) for a, b in zip(found, further, strict=True)
            )
            _record(best, rows[unsure], design, Minima(*joined), margin[unsure])
    progress(sets, sets)
    return best


def _starts(count: int, free: int, random: np.random.Generator) -> Floats:
    """A Latin hypercube, so that even a few starts try each parameter low and high."""
    strata = random.random((count, free)).argsort(axis=0)
    return 0.02 + 0.96 * (strata + random.random((count, free))) / count


def _scaled(starts: Floats, region: Region) -> Floats:
    return region.low[:, None] + (region.high - region.low)[:, None] * starts


def _from_each(
    likelihood: Likelihood,
    region: Region,
    width: int,
    tick: Callable[[], None],
    sets: Indices,
    starts: Floats,
) -> Minima:
    """The minima below starts of the shape (data set, start, free parameter), in that shape."""
    rows = np.repeat(sets, starts.shape[1])
    x = starts.reshape(len(rows), starts.shape[2])
    parts = [
        descend(likelihood.take(rows[block]), region.take(rows[block]), x[block], tick)
        for block in blocks(len(rows), width)
    ]
    x, misfit, converged = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    shape = starts.shape[:2]
    return Minima(x.reshape(starts.shape), misfit.reshape(shape), converged.reshape(shape))


def _in_doubt(found: Minima, margin: Floats) -> Flags:
    """Whether the starts ended at different depths, so that a deeper one may be hidden."""
    least = found.misfit.min(axis=1, keepdims=True)
    return np.asarray(((found.misfit > least + margin) | ~found.converged).any(axis=1))


def _record(best: Solution, sets: Indices, design: Design, found: Minima, margin: Floats) -> None:
    rows, (size, starts, free) = np.arange(len(sets)), found.x.shape
    tied = found.misfit <= found.misfit.min(axis=1, keepdims=True) + margin
    settled = tied & found.converged
    tied = np.where(settled.any(axis=1, keepdims=True), settled, tied)
    winner = tied.argmax(axis=1)  # the first, so that rounding does not choose among equals
    x = found.x[rows, winner]
    equals = np.where(tied[..., None], found.x, x[:, None])
    values = design.parameters(equals.reshape(size * starts, free))
    best.x[sets], best.converged[sets] = x, found.converged[rows, winner]
    best.g2[sets] = 2 * np.maximum(found.misfit[rows, winner], 0)
    best.spread[sets] = np.ptp(values.reshape(size, starts, values.shape[1]), axis=1)
    best.rival[sets] = equals[rows, abs(equals - x[:, None]).sum(axis=2).argmax(axis=1)]
