"""Puts the best parts of several local minima together.

A model over many conditions can have a few local minima in each, and then no one start gets them
all right. But once the parameters that they share are fixed, the conditions are separate.
"""

import numpy as np

from mpt_core.arrays import Floats, Indices
from mpt_core.engine.descent import Minima
from mpt_core.engine.design import Design
from mpt_core.engine.likelihood import Likelihood
from mpt_core.engine.sums import Sums, blocks

_GROUP = 12  # parameters; random starts serve well up to about this many


def recombined(
    design: Design, likelihood: Likelihood, sets: Indices, found: Minima
) -> Floats | None:
    """Each data set's best minimum, with each group of parameters from where it fits best.

    None for a model that does not fall into groups.
    """
    size, starts, free = found.x.shape
    if free <= _GROUP:
        return None
    of_parameter, of_category = _groups(design)
    best = found.x[np.arange(size), found.misfit.argmin(axis=1), None]
    trials = np.where(of_parameter < 0, best, found.x)
    rows, x = np.repeat(sets, starts), trials.reshape(-1, free)
    count = len(of_category)
    by_group = Sums(of_category, np.arange(count), (len(design.model.trees), count))
    misfits = [
        by_group(likelihood.take(rows[block]).misfits(x[block]).clip(max=1e200).sum(axis=1))
        for block in blocks(len(rows), design.width)
    ]
    donors = np.hstack(misfits).reshape(-1, size, starts).argmin(axis=2)[of_parameter].T
    return np.take_along_axis(trials, donors[:, None], axis=1)[:, 0]


def _groups(design: Design) -> tuple[Indices, Indices]:
    """The group of each free parameter, or -1 if groups share it, and that of each category."""
    of = design.polynomials
    uses = np.zeros((of.free, len(design.model.trees)), dtype=bool)
    uses[of.column, design.tree_of[of.row]] = True
    of_tree, sizes = np.arange(uses.shape[1]), np.zeros(uses.shape[1], dtype=int)
    home = np.full(of.free, -1)
    for parameter in np.argsort(uses.sum(axis=1), kind="stable"):
        linked = sorted(set(of_tree[uses[parameter]].tolist()))
        if len(linked) == 1 or (len(linked) > 0 and sizes[linked].sum() < _GROUP):
            sizes[linked[0]] = sizes[linked].sum() + 1
            of_tree[np.isin(of_tree, linked)] = home[parameter] = linked[0]
    return np.where(home < 0, -1, of_tree[home]), of_tree[design.tree_of]
