"""The report of one fit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from mpt_core.arrays import Indices
from mpt_core.expr import to_text
from mpt_core.inference.wording import cautions, setting, verdicts
from mpt_core.report import Block, Caution, Heading, Report, Style, Table, Text, p_phrase

if TYPE_CHECKING:
    from mpt_core.inference.results import Fit

ESTIMATES, COUNTS = "Estimates", "Observed and expected counts"
CRITERIA = "With k the model's rank and n the responses, AIC is G² + 2k and BIC is G² + k ln n."


def report(fit: Fit) -> Report:
    """Everything, from the data to the closing cautions."""
    heading = setting.title(fit.analysis) + (f", {fit.label}" if fit.label else "")
    return Report(heading, [*setting.blocks(fit.analysis), *findings(fit), *closing(fit)])


def findings(fit: Fit) -> Iterator[Block]:
    """Goodness of fit, cautions, estimates and tests."""
    yield Text(fit.apa())
    yield from verdicts.explanation(fit.verdict)
    yield from map(Caution, cautions.of_fit(fit))
    yield _estimates(fit)
    yield from _homogeneity(fit)
    for test in fit.tests:
        yield from verdicts.test_blocks(test)


def closing(fit: Fit) -> Iterator[Block]:
    """The details that few readers need, and the two standing cautions."""
    yield Heading("Details")
    if len(fit.tests) > 1:
        yield verdicts.test_table(fit.tests)
    yield counts(fit)
    columns: dict[str, Style] = dict.fromkeys(["X²", "AIC", "BIC", "log-likelihood"], "statistic")
    yield Table(
        "Measures of fit",
        {"G²": "precise", "df": "count", "rank": "count", **columns},
        [(fit.g2, fit.df, fit.rank, fit.x2, fit.aic, fit.bic, fit.log_likelihood)],
    )
    independent = " Both treat trials as independent." if fit.people else ""
    yield Text(f"The log-likelihood includes the multinomial coefficient. {CRITERIA}{independent}")
    if fit.analysis.fia is not None and fit.fia is not None:
        penalty, error = fit.analysis.fia[fit.index]
        yield Text(
            f"FIA = {fit.fia:.2f}: G²/2 plus a penalty of {penalty:.3f} "
            f"(Monte Carlo standard error {error:.3f})."
        )
    yield Text(verdicts.STANDING_CAUTIONS)


def counted_cells(fit: Fit) -> tuple[Indices, ...]:
    """The design rows and the categories of the responses that can occur, or that did."""
    observed, design = fit.observed, fit.design
    possible = design.possible[0] & (design.trials(observed)[:, design.tree_of] > 0)
    return np.nonzero(possible | (observed > 0))


def counts(fit: Fit) -> Table:
    """Observed beside expected counts, for each category that can occur."""
    observed, expected, (rows, cells) = fit.observed, fit.expected, counted_cells(fit)
    trees, labels = np.array(list(fit.model.category_names), object).T
    return Table.of(
        COUNTS,
        *((name, "text", values[rows].tolist()) for name, values in fit.varying_covariates.items()),
        ("tree", "text", trees[cells]),
        ("category", "text", labels[cells]),
        ("observed", "count", observed[rows, cells].tolist()),
        ("expected", "statistic", expected[rows, cells].tolist()),
        most=60,
    )


def _estimates(fit: Fit) -> Table:
    numbers: dict[str, Style] = {"estimate": "precise", "SE": "precise"}
    if fit.analysis.intervals:
        numbers |= {"lower": "precise", "upper": "precise"}
    rows = [[name, *astuple(each)[: len(numbers)]] for name, each in fit.estimates.items()]
    done = fit.bootstrap
    if (
        done
        and done.se is not None
        and done.limits is not None
        and fit.analysis.intervals != "bootstrap"
    ):
        numbers |= {"boot. SE": "precise", "boot. lower": "precise", "boot. upper": "precise"}
        for row, se, limits in zip(rows, done.se.tolist(), done.limits.tolist(), strict=True):
            row += [se, *limits]
    definitions = fit.model.definitions
    for row, (name, each) in zip(rows, fit.estimates.items(), strict=True):
        defined = name in definitions and each.flag != "fixed"
        equal = f"equals {to_text(definitions[name])}" if defined else ""
        row.append(", ".join(filter(None, [equal, each.flag])))
    return Table(ESTIMATES, {"parameter": "text", **numbers, "note": "text"}, rows)


def _homogeneity(fit: Fit) -> Iterator[Block]:
    if test := fit.homogeneity:
        who = "People" if fit.everyone and fit.everyone.named else "Rows"
        outcome = "differ" if test.p < verdicts.ALPHA else "do not differ significantly"
        words = f"{who} {outcome}: homogeneity X²({test.df}) = {test.x2:.1f}, {p_phrase(test.p)}."
        if test.p < verdicts.ALPHA and fit.people:
            words += " The estimates are for their summed counts; `mpt bayes` models each person."
        yield Text(words)
