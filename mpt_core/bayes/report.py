"""What a Bayesian fit says, in words and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from mpt_core.bayes.summaries import Posterior
from mpt_core.checks import listed
from mpt_core.inference.wording.verdicts import ALPHA
from mpt_core.report import (
    Block,
    Caution,
    Column,
    Heading,
    Report,
    Style,
    Table,
    Text,
    counted,
    p_phrase,
)

if TYPE_CHECKING:
    from mpt_core.bayes.result import BayesFit

_PERSONS_SHOWN = 12


def report_of(fit: BayesFit) -> Report:
    """The report, which opens with any failure to converge."""
    title = "Hierarchical Bayesian fit" if fit.hierarchical else "Bayesian fit"
    parts = (_convergence, _design, _estimates, _population, _checks, _persons, _method)
    blocks = [block for part in parts for block in part(fit)]
    return Report(title if fit.converged else f"NOT CONVERGED: {title}", blocks)


def _convergence(fit: BayesFit) -> Iterator[Block]:
    if fit.converged:
        yield Text(
            f"The chains have converged: R-hat is at most {fit.max_rhat:.3f}, the least effective "
            f"sample size (ESS) is {fit.min_ess:,.0f}, and no draw diverged."
        )
    else:
        yield Caution("This run has not converged. Do not report its numbers.")
        yield from map(Caution, fit.problems)


def _design(fit: BayesFit) -> Iterator[Block]:
    data = counted(fit.trials, "trial")
    if fit.hierarchical:
        data += f" from {counted(len(fit.people), 'person', 'people')}"
    if fit.conditions:
        data += f" in the conditions {listed(fit.conditions)}"
        if fit.hierarchical:
            data += f", which vary {'within' if fit.within else 'between'} people"
    yield Text(f"The data are {data}.")
    if not fit.hierarchical:
        yield Text(
            "Everyone is taken to have the same parameters. If people differ, these intervals are "
            "too narrow: a hierarchical fit, from counts for each person, allows for that."
        )
    if fit.model.restrictions:
        yield Text(f"Restrictions: {'; '.join(map(str, fit.model.restrictions))}.")
    yield from map(Text, fit.remarks)


def _estimates(fit: BayesFit) -> Iterator[Block]:
    if names := [name for name, p in fit.estimates.items() if p.flag == "prior only"]:
        yield Caution(
            f"Only the prior identifies {listed(names)}: other values would fit these data as "
            "well, so the numbers marked 'prior only' are no estimates. Add a restriction."
        )
    yield _table(fit, "Median participant" if fit.hierarchical else "Estimates", fit.estimates)
    if fit.left_out:
        yield Text(f"Left out, as no response here depends on them: {listed(fit.left_out)}.")
    if fit.contrasts:
        yield _table(fit, "Contrasts", fit.contrasts, "difference", signed=True)
    if fit.slopes:
        yield _table(fit, "Slopes", fit.slopes, "slope", signed=True)
        scales = [f"{name} (mean {m:.4g}, SD {sd:.4g})" for name, (m, sd) in fit.predictors.items()]
        yield Text(
            f"A slope is the change on the {fit.options.link} scale for one SD of its predictor: "
            f"{listed(scales)}. The other tables hold the predictors at their means."
        )


def _population(fit: BayesFit) -> Iterator[Block]:
    if fit.hierarchical:
        yield _table(fit, "Population mean", fit.means)
        yield _table(fit, f"SD between people ({fit.options.link} scale)", fit.sds)
    if fit.correlations:
        yield _table(fit, "Correlations", fit.correlations, "pair", signed=True)
    if any(p.flag == "mostly prior" for group in fit.groups.values() for p in group.values()):
        yield Text("'Mostly prior' marks a posterior that the data have hardly moved.")


def _checks(fit: BayesFit) -> Iterator[Block]:
    checks = fit.checks
    yield Heading("Posterior predictive checks")
    tests = ("T1", "mean counts", checks.t1), ("T2", "covariances between people", checks.t2)
    for name, subject, test in tests:
        if test:
            found = (
                f"{name}, on the {subject}: {test.observed.mean():.3g} observed, "
                f"{test.replicated.mean():.3g} expected, {p_phrase(test.p)}."
            )
            yield Caution(f"{found} The model misses these.") if test.p < ALPHA else Text(found)
    conditions, categories = zip(*checks.cells, strict=True)
    lower, upper = _interval_headings(fit)
    columns: list[Column] = [("condition", "text", [*conditions])] if any(conditions) else []
    yield Table.of(
        "Mean counts per person" if fit.hierarchical else "Counts",
        *columns,
        ("category", "text", categories),
        ("observed", "statistic", checks.observed),
        ("predicted", "statistic", checks.predicted),
        (lower, "statistic", checks.lower),
        (upper, "statistic", checks.upper),
        most=40,
    )
    yield Text(
        "These checks are conservative, so a p above .05 is weak support. Nor does a good fit show "
        "that the parameters measure the processes they are named for: that takes validation "
        "experiments."
    )


def _persons(fit: BayesFit) -> Iterator[Block]:
    if fit.persons:
        lower, upper = _interval_headings(fit)
        styles: dict[str, Style] = {"parameter": "text", "person": "text"}
        styles |= dict.fromkeys(("mean", lower, upper, "fitted alone"), "probability")
        rows = [
            (name, *cells)
            for name, own in fit.persons.items()
            for cells in zip(own.people, own.estimate, own.lower, own.upper, own.alone, strict=True)
        ]
        yield Table("Persons", styles, rows, most=_PERSONS_SHOWN)


def _method(fit: BayesFit) -> Iterator[Block]:
    options = fit.options
    yield Heading("Method")
    kind = "correlated" if options.correlated else "uncorrelated"
    model = f"A latent-trait model with {kind} person effects" if fit.hierarchical else "A model"
    yield Text(
        f"{model} on the {options.link} scale. Priors: {'; '.join(fit.priors)}. NUTS ran "
        f"{options.chains} chains of {fit.draws:,} draws after a warm-up of "
        f"{options.warmup:,}, aiming at an acceptance rate of {options.target_accept}, with seed "
        f"{options.seed}. Tables give posterior means, SDs and "
        f"equal-tailed {100 * fit.level:g}% intervals."
    )
    if fit.model.space.has_inequalities:
        yield Text(
            "A parameter under an inequality is sampled as its share of the range left to it: "
            "a/b for a < b. Its prior, SD, correlations and slopes are those of that share."
        )


def _interval_headings(fit: BayesFit) -> tuple[str, str]:
    return f"{50 * (1 - fit.level):.6g}%", f"{50 * (1 + fit.level):.6g}%"


def _table(
    fit: BayesFit,
    title: str,
    group: Mapping[str, Posterior],
    subject: str = "parameter",
    signed: bool = False,
) -> Table:
    def column(name: str, style: Style, field: str) -> Column:
        return name, style, [getattr(posterior, field) for posterior in group.values()]

    lower, upper = _interval_headings(fit)
    return Table.of(
        title,
        (subject, "text", group),
        column("mean", "probability", "estimate"),
        column("SD", "probability", "se"),
        column(lower, "probability", "lower"),
        column(upper, "probability", "upper"),
        *[column("P(> 0)", "p", "above_zero")] * signed,
        column("R-hat", "probability", "rhat"),
        column("ESS", "count", "ess"),
        *[column("note", "text", "flag")] * any(p.flag for p in group.values()),
    )
