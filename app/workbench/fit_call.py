"""The one place where the set-up becomes a call of `mpt.fit` or `mpt.fit_each`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import mpt_core as mpt
from mpt_core import Counts, Model, MptError
from mpt_core.data.conditions import over_conditions
from mpt_core.inference.results import Fit, Fits
from mpt_core.progress import Progress, silent
from mpt_explorer.workbench.analysis import Analysis

OPTIONS = {"intervals", "level", "bootstrap", "resample", "fia", "seed"}


@dataclass(frozen=True, eq=False)
class FitCall:
    """A call that can be run here, sent to another process, or written as a script."""

    model: Model
    counts: Counts
    function: Literal["fit", "fit_each"]
    keywords: dict[str, Any]

    def run(self, progress: Progress = silent) -> Fit | Fits:
        """The result of the call."""
        function = mpt.fit if self.function == "fit" else mpt.fit_each
        return function(self.model, self.counts, progress=progress, **self.keywords)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A finished fit, and what it was made from."""

    analysis: Analysis
    call: FitCall
    result: Fit | Fits


def fit_call(analysis: Analysis) -> FitCall:
    """The call that the analysis asks for."""
    model, counts, setup, roles = analysis.model, analysis.counts, analysis.setup, analysis.roles
    joint = analysis.joint
    by = [column for column, role in roles.items() if role == "by"]
    keywords: dict[str, Any] = {}
    if analysis.data_set:
        counts = counts.select([analysis.data_set - 1])
    if analysis.across and analysis.of_conditions:  # `fit` has no keyword for these
        counts = over_conditions(model, counts, analysis.across, analysis.shared)[1]
        model = joint
    elif analysis.across:
        keywords |= {"across": analysis.across, "share": analysis.shared}

    rows = setup.rows if analysis.has_people else "together"
    one_by_one = rows == "each" or (counts.separate and bool(by))  # titles may repeat
    keywords |= {
        "by": [] if one_by_one else by,
        "pool": rows == "pooled",
        "merge": [name for name in counts.conditions if roles.get(name) == "merge"],
        "tests": [spelled_out(test, analysis) for test in setup.tests],
    }
    keywords = {name: value for name, value in keywords.items() if value}
    keywords |= setup.model_dump(include=OPTIONS, exclude_defaults=True)
    return FitCall(model, counts, "fit_each" if one_by_one or by else "fit", keywords)


def spelled_out(test: str, analysis: Analysis) -> str:
    """A test in the names of the fitted model. One that names no condition holds in each."""
    if analysis.across and not analysis.names_condition(test):
        with suppress(MptError):  # the joint model's own complaint is the clearer one
            alone = analysis.written.restrict(test)
            copies = mpt.replicate(alone, analysis.levels(analysis.across), analysis.shared)
            new = [r for r in copies.restrictions if r not in analysis.joint.restrictions]
            test = "; ".join(map(str, new or copies.restrictions))
    try:
        analysis.joint.restrict(test)
    except MptError as error:
        raise MptError(f"{test} cannot be tested. {error.message}") from None
    return test
