"""The one place where the set-up becomes a call of `mpt.fit` or `mpt.fit_each`."""

from dataclasses import dataclass
from typing import Any, Literal

import mpt_core as mpt
from mpt_core import Counts, Model, MptError
from mpt_core.data.conditions import over_conditions
from mpt_core.inference.results import Fit, Fits
from mpt_core.progress import Progress, silent
from mpt_explorer.workbench.analysis import Analysis

_OPTIONS = {"tests", "intervals", "level", "bootstrap", "resample", "fia", "seed"}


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


def fit_call(analysis: Analysis) -> FitCall:
    """The call that the analysis asks for."""
    model, counts, setup = analysis.model, analysis.counts, analysis.setup
    keywords = setup.model_dump(mode="json", include=_OPTIONS, exclude_defaults=True)
    if setup.data_set is not None:
        if not 1 <= setup.data_set <= len(counts):
            raise MptError(f"There is no data set {setup.data_set}.")
        counts = counts.select([setup.data_set - 1])

    of_conditions = [text for text in analysis.restrictions if analysis.names_condition(text)]
    share = [name for name in setup.share if name in model.parameters]
    if setup.across and of_conditions:  # `fit` has no keyword for these
        model, counts = over_conditions(model, counts, setup.across, share)
    elif setup.across:
        keywords |= {"across": setup.across, **({"share": share} if share else {})}
    model = model.restrict(*of_conditions)

    if setup.rows == "pooled":
        keywords["pool"] = True
    elif setup.merge:
        keywords["merge"] = list(setup.merge)
    if setup.by and setup.rows != "each":
        keywords["by"] = list(setup.by)
    several = setup.rows == "each" or "by" in keywords
    return FitCall(model, counts, "fit_each" if several else "fit", keywords)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A finished fit, and what it was made from."""

    analysis: Analysis
    call: FitCall
    result: Fit | Fits
