"""M3, set against a fit of the span tree."""

from collections.abc import Iterable, Iterator
from functools import partial

import mpt_core as mpt
from mpt_core import Model, span
from mpt_core.inference.m3_fit import M3Fits
from mpt_core.inference.results import Fit
from mpt_core.inference.wording import verdicts
from mpt_core.report import Heading, Table, Text
from mpt_explorer.charts.results import response_sets
from mpt_explorer.workbench.fit_call import Fitted
from mpt_explorer.workbench.jobs import Work
from mpt_explorer.workbench.results.presentation import Part


def is_span(model: Model) -> bool:
    """Whether this is the span tree as it stands, under whatever notes."""
    same = model.trees == span.TREE.trees and model.rates == span.TREE.rates
    return same and not model.restrictions


def m3_work(fitted: Fitted) -> Work | None:
    """The job that fits M3 to the same data sets, or to each condition; None if it has no place."""
    call = fitted.call
    same = {
        key: call.keywords[key] for key in call.keywords.keys() & {"by", "pool", "merge", "level"}
    }
    across, several = call.keywords.get("across"), call.function == "fit_each"
    if not is_span(call.model) or (across and several):
        return None
    if across:
        same["by"] = [across]
    elif several and "by" not in same:
        same |= {"each": True, "pool": False}
    return partial(mpt.fit_m3, call.counts, **same)


def m3_charts(m3: M3Fits, fit: Fit) -> Iterator[Part]:
    """A figure for each of the fit's conditions that has trials."""
    for tree, (name, cells) in enumerate(fit.model.tree_slices.items()):
        if fit.observed[:, cells].any():
            yield response_sets.fitted(fit, tree, m3[fit.index + tree])
        else:
            yield Text(f"The tree {name} has no trials, and so no figure.")


def m3_parts(m3: M3Fits, figures: Iterable[Part]) -> list[Part]:
    """Which model does better, then the figures, and then M3's numbers."""
    _data, *blocks = (b for b in m3.report().blocks if b != Text(verdicts.VALIDITY))
    end = 1 + max(at for at, block in enumerate(blocks) if isinstance(block, Table))
    return [*blocks[end:], *figures, Heading("M3's fit"), *blocks[:end]]
