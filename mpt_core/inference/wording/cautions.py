"""What is wrong with a fit, or odd about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mpt_core.checks import listed
from mpt_core.inference.people import FEWEST_PEOPLE
from mpt_core.inference.wording.verdicts import ALPHA
from mpt_core.report import counted

if TYPE_CHECKING:
    from mpt_core.inference.results import Fit


def of_fit(fit: Fit) -> Iterator[str]:
    """A sentence or two on each problem, the gravest first."""
    subject = fit.label or "the data"
    if np.isinf(fit.g2):
        yield f"The model rules out responses that occur in {subject}, so nothing is estimated."
        return
    if not fit.converged:
        yield "The search for the best fit did not converge. Do not report these values."
    trials = fit.analysis.solved.trials[fit.index].sum(axis=0)
    if empty := [tree.name for tree, n in zip(fit.model.trees, trials, strict=True) if not n]:
        trees = "trees" if len(empty) > 1 else "tree"
        yield f"There are no trials in the {trees} {listed(empty)} for {subject}."
    if names := _flagged(fit, "not identified"):
        yield not_identified(len(fit.model.free_parameters), fit.rank, names, fit.remedies)
    if names := _flagged(fit, "not determined"):
        yield (
            f"These counts do not determine {listed(names)}: other values fit just as well, "
            "so no estimate is given."
        )
    if names := _flagged(fit, "not unique"):
        both = fit.design.parameters(np.concatenate([fit.solved.x, fit.solved.rival]))
        shown = [fit.model.parameters.index(name) for name in names[:6]]
        one, other = (
            ", ".join(f"{fit.model.parameters[at]} = {row[at]:.3f}" for at in shown) for row in both
        )
        yield (
            f"Separate solutions fit equally well, such as ({one}) and ({other}). "
            "An order restriction may single one out."
        )
    if names := _flagged(fit, "on a bound"):
        yield (
            f"On the boundary of what the model allows: {listed(names)}. "
            "Standard errors hold that bound fixed."
        )
    if (test := fit.homogeneity) and test.p < ALPHA and fit.people is None:
        remedy = (
            "Leave out --pool to allow for this, or see `mpt bayes`."
            if fit.everyone and fit.everyone.enough
            else f"Allowing for this takes {FEWEST_PEOPLE} people or more; --each fits them apart."
        )
        yield (
            "The rows differ more than chance allows, so these standard errors and p values are "
            f"too small if the rows are people. {remedy}"
        )
    done = fit.bootstrap
    if done and done.resample == "people" and fit.everyone and len(fit.everyone) < 30:
        yield "Resampling under 30 people gives intervals and p values that are too small."
    if (
        done
        and done.undetermined is not None
        and (lost := done.undetermined * ~fit.solved.missing[0]).any()
    ):
        names = [name for name, count in zip(fit.model.parameters, lost, strict=True) if count]
        yield (
            f"Up to {counted(lost.max(), 'bootstrap sample')} did not determine {listed(names)}. "
            "Their bootstrap intervals rest on the other samples."
        )


def not_identified(free: int, rank: int, names: Sequence[str], remedies: Sequence[str]) -> str:
    """That a model is not identified, and what to do about it."""
    if len(names) == free - rank:  # each on its own leaves all probabilities as they are
        return f"Not identified, as no trial in this design depends on it: {listed(names)}."
    remedy = (
        f'Try --restrict "{remedies[0]}".'
        if remedies
        else f"At least {counted(free - rank, 'more restriction')} would be needed."
    )
    return (
        f"The model is not identified: it has {counted(free, 'free parameter')} but rank {rank}, "
        f"so {listed(names)} cannot be estimated. {remedy}"
    )


def _flagged(fit: Fit, flag: str) -> list[str]:
    return [name for name, estimate in fit.estimates.items() if estimate.flag == flag]
