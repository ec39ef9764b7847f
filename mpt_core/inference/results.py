"""The results of fitting: read-only views of an analysis."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mpt_core.arrays import Floats, none_if_nan
from mpt_core.checks import known
from mpt_core.engine import Design
from mpt_core.inference.analysis import Analysis
from mpt_core.inference.bootstrap import Bootstrap
from mpt_core.inference.comparison import Comparison, Tested
from mpt_core.inference.identifiability import remedies_for
from mpt_core.inference.people import Homogeneity, People
from mpt_core.inference.significance import Verdict
from mpt_core.inference.solved import Solved
from mpt_core.inference.wording import many_fits, one_fit, summaries, verdicts
from mpt_core.model import Model
from mpt_core.report import Report, Result, Table
from mpt_core.report.export import plain


@dataclass(frozen=True)
class Estimate:
    """One parameter. What the data do not determine is None."""

    estimate: float | None
    se: float | None
    lower: float | None
    upper: float | None
    flag: str = ""
    """Empty, or "fixed", "on a bound", "not identified", "not determined" or "not unique"."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Tested):
    """A model fitted to one data set."""

    analysis: Analysis
    index: int = 0

    @cached_property
    def solved(self) -> Solved:
        """The optimiser's solution, as a batch of one."""
        return self.analysis.solved.take([self.index])

    @cached_property
    def verdict(self) -> Verdict:  # type: ignore[override]
        """The test of goodness of fit, in full."""
        return self.analysis.goodness[self.index]

    @cached_property
    def estimates(self) -> Mapping[str, Estimate]:
        """Every parameter, restricted or not."""
        at, analysis = self.index, self.analysis
        columns = analysis.solved.estimates[at], analysis.se[at], *analysis.limits[at].T
        rows = zip(*(map(none_if_nan, column.tolist()) for column in columns), strict=True)
        return {
            name: Estimate(value, se, lower, upper, flag)
            for name, (value, se, lower, upper), flag in zip(
                self.model.parameters, rows, analysis.flags[at], strict=True
            )
        }

    @cached_property
    def tests(self) -> tuple[Comparison, ...]:
        """The tests that were asked for, in that order."""
        at, solved = self.index, self.analysis.solved
        return tuple(
            Comparison.of(test.hypothesis, test.null, solved, at, test.verdicts[at])
            for test in self.analysis.tests
        )

    @cached_property
    def homogeneity(self) -> Homogeneity | None:
        """The test that people do not differ, where there are several."""
        return self.everyone.homogeneity() if self.everyone else None

    @property
    def model(self) -> Model:
        """The model, with its restrictions and any conditions."""
        return self.analysis.batch.model

    @property
    def design(self) -> Design:
        """The model in this data set's design rows."""
        return self.solved.design

    @property
    def label(self) -> str:
        """The person, group or data set; empty for a fit to all the data."""
        return self.analysis.batch.labels[self.index]

    @property
    def everyone(self) -> People | None:
        """The people whose counts were summed, if there are several."""
        return self.analysis.batch.people.get(self.index)

    @property
    def people(self) -> People | None:
        """The same, if the results allow for differences between them."""
        return self.analysis.people.get(self.index)

    @property
    def covariates(self) -> dict[str, Floats]:
        """Each covariate's value in each design row."""
        return {name: values[0] for name, values in self.design.covariates.items()}

    @property
    def varying_covariates(self) -> dict[str, Floats]:
        """Those that tell the design rows apart."""
        return {name: values for name, values in self.covariates.items() if np.ptp(values)}

    @property
    def observed(self) -> Floats:
        """The counts: design rows by categories."""
        return np.array(self.analysis.solved.counts[self.index])

    @property
    def expected(self) -> Floats:
        """The counts that the fitted model expects."""
        return np.array(self.analysis.solved.expected[self.index])

    @property
    def x(self) -> Floats:
        """The free parameters where the optimiser stopped, determined by the data or not."""
        return np.array(self.analysis.solved.x[self.index])

    @property
    def information(self) -> Floats:
        """The observed Fisher information of the free parameters, with independent trials."""
        return np.array(self.design.observed_information(self.solved.x, self.solved.counts)[0])

    @property
    def covariance(self) -> Floats:
        """Its inverse, with parameters on a bound held fixed."""
        return np.array(self.solved.covariance[0])

    @property
    def g2(self) -> float:
        """The likelihood-ratio statistic."""
        return self.verdict.statistic

    @property
    def df(self) -> int:
        """The number of independent categories less the model's rank."""
        return self.verdict.df

    @property
    def bootstrap(self) -> Bootstrap | None:
        """The bootstrap that was asked for."""
        return self.verdict.bootstrap

    @property
    def rank(self) -> int:
        """The number of parameters that the design can tell apart."""
        return int(self.analysis.solved.rank[self.index])

    @property
    def identified(self) -> bool:
        """Whether that is all the free parameters."""
        return self.rank == len(self.model.free_parameters)

    @property
    def converged(self) -> bool:
        """Whether the optimiser reached a maximum."""
        return bool(self.analysis.solved.converged[self.index])

    @property
    def remedies(self) -> tuple[str, ...]:
        """Those of the model's suggested restrictions that would identify it, if it is not."""
        return (
            () if self.identified else remedies_for(self.model, self.covariates, self.solved.trials)
        )

    def _measure(self, name: str) -> float:
        return float(getattr(self.analysis.measures, name)[self.index])

    @property
    def trials(self) -> int:
        """The number of responses."""
        return round(self._measure("trials"))

    @property
    def x2(self) -> float:
        """Pearson's X²."""
        return self._measure("x2")

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the summed counts, with the multinomial coefficients."""
        return self._measure("log_likelihood")

    @property
    def log_likelihood_kernel(self) -> float:
        """The log-likelihood without them."""
        return self._measure("kernel")

    @property
    def aic(self) -> float:
        """G² + 2 rank."""
        return self._measure("aic")

    @property
    def bic(self) -> float:
        """G² + rank ln(trials)."""
        return self._measure("bic")

    @property
    def fia(self) -> float | None:
        """G²/2 + the FIA penalty, if that was asked for."""
        penalties = self.analysis.fia
        return None if penalties is None else none_if_nan(self.g2 / 2 + penalties[self.index, 0])

    def apa(self) -> str:
        """The goodness of fit as a sentence for a paper."""
        return verdicts.apa_fit(self.verdict)

    def report(self) -> Report:
        """The fit in words and tables."""
        return one_fit.report(self)

    def table(self, title: str | None = None) -> Table:
        """The estimates, or the table with this title."""
        return super().table(title or one_fit.ESTIMATES)

    def summary(self) -> dict[str, Any]:
        """The numbers under their JSON keys."""
        return summaries.of_fit(self, in_full=True)


@dataclass(frozen=True, repr=False, eq=False)
class Fits(Result):
    """One model fitted to several people, groups or data sets: a sequence of `Fit`."""

    analysis: Analysis

    def __len__(self) -> int:
        return len(self.analysis.solved)

    def __iter__(self) -> Iterator[Fit]:
        return (Fit(self.analysis, index) for index in range(len(self)))

    def __getitem__(self, which: int | str) -> Fit:
        """The fit at a position, or with a label."""
        if isinstance(which, str):
            which = self.labels.index(known("fit", which, self.labels))
        return Fit(self.analysis, range(len(self))[which])

    @property
    def labels(self) -> list[str]:
        """The name of each fit, in the order of the data."""
        return list(self.analysis.batch.labels)

    @property
    def g2(self) -> Floats:
        """Each fit's G²."""
        return self.analysis.goodness.statistic.copy()

    @property
    def df(self) -> Floats:
        """Each fit's degrees of freedom."""
        return self.analysis.goodness.df.astype(float)

    def report(self) -> Report:
        """A few groups in full, or else a summary and a row per fit."""
        return many_fits.report(self)

    def table(self, title: str | None = None) -> Table:
        """A row per fit with all its numbers, or the report's table with this title."""
        return many_fits.everything(self) if title is None else super().table(title)

    def to_csv(self) -> str:
        """A row per fit with all its numbers, ready for another program to read."""
        return Report("", [self.table()]).to_csv()

    def summary(self) -> dict[str, Any]:
        """The numbers under their JSON keys."""
        return {"fits": self._summaries(), "sums": summaries.sums(self)}

    def to_json(self) -> str:
        """The same as `to_dict`, written a fit at a time to spare memory."""
        fits = ", ".join(json.dumps(plain(summary)) for summary in self._summaries())
        return f'{{"fits": [{fits}], "sums": {json.dumps(plain(summaries.sums(self)))}}}'

    def _summaries(self) -> Iterator[dict[str, Any]]:
        return (summaries.of_fit(fit, in_full=len(self) <= 1000) for fit in self)
