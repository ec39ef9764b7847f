"""The report of M3's fit, beside the span tree's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

from mpt_core.checks import listed
from mpt_core.inference.wording import setting, verdicts
from mpt_core.m3 import BACKGROUND
from mpt_core.report import Block, Caution, Cell, Report, Style, Table, Text, p_phrase

if TYPE_CHECKING:
    from mpt_core.inference.m3_fit import Contest, M3Fit, M3Fits

_FEW, _MOST_ROWS = 12, 24
_SLIGHT = 4  # a difference in AIC that is a likelihood ratio of about 7


def report(found: M3Fits) -> Report:
    """The estimates, both models' fit, and what follows from it."""
    how = (
        f"Every candidate has activation b = {BACKGROUND}, list items add a, and the cued item "
        f"adds c. Lower and upper are the limits of {100 * found.level:g}% profile-likelihood "
        "intervals."
    )
    if any(fit.people for fit in found):
        how += (
            " They and the standard errors allow for differences between people (cluster-robust; "
            "--pool gives the classic values)."
        )
    blocks: list[Block] = [setting.data(found.data), _estimates(found), Text(how), _fits(found)]
    if any(fit.df and fit.p is None for fit in found):
        cases = "summed people, small counts or an estimate on a bound"
        blocks.append(Text(f"There is no p where χ² would mislead: for {cases}."))
    source = f" to {found.data.source}" if found.data.source else ""
    return Report(
        f"M3, simple choice rule: fit{source}",
        [*blocks, *_comparison(found), Text(verdicts.VALIDITY)],
    )


def _labelled(
    title: str, columns: dict[str, Style], rows: list[tuple[Cell, ...]], several: bool
) -> Table:
    """A table whose rows start with the fit's label, which a lone fit does without."""
    if several:
        return Table(title, {"fit": "text", **columns}, rows, most=_MOST_ROWS)
    return Table(title, columns, [row[1:] for row in rows])


def _estimates(found: M3Fits) -> Table:
    numbers: dict[str, Style] = dict.fromkeys(["estimate", "SE", "lower", "upper"], "precise")
    rows = [(fit.label, name, *astuple(e)) for fit in found for name, e in fit.estimates.items()]
    columns: dict[str, Style] = {"parameter": "text", **numbers, "note": "text"}
    return _labelled("Estimates", columns, rows, len(found) > 1)


def _fits(found: M3Fits) -> Table:
    columns: dict[str, Style] = {"sets": "count", "G²": "statistic", "df": "count", "p": "p"}
    for name in ("AIC", "BIC", "tree's G²", "tree's AIC"):
        columns[name] = "statistic"
    keys = "label", "response_sets", "g2", "df", "p", "aic", "bic", "tree_g2", "tree_aic"
    rows = [tuple(getattr(fit, key) for key in keys) for fit in found]
    return _labelled("M3 and the tree", columns, rows, len(found) > 1)


def _comparison(found: M3Fits) -> Iterator[Block]:
    if blind := [fit for fit in found if not fit.df]:
        which = "" if len(blind) == len(found) else f" for {listed((f.label for f in blind), 5)}"
        cause = (
            "With one response set, they are the same model in other parameters."
            if all(fit.response_sets <= 1 for fit in blind)
            else "These response sets leave neither model a degree of freedom."
        )
        yield Caution(
            f"These data cannot tell M3 from the tree{which}. {cause} `mpt plan-span` finds "
            "response sets that can."
        )
    if found.by_person:
        yield Text(_contest(found.by_person))
    elif len(found) <= _FEW:
        for fit in (fit for fit in found if fit.df):
            yield from _verdict(fit, f"{fit.label}: " if len(found) > 1 else "")


def _verdict(fit: M3Fit, label: str) -> Iterator[Block]:
    if fit.by_person:
        yield Text(
            f"{label}{_contest(fit.by_person)} Rely on this, not on the summed counts: sums of "
            "people who follow M3 need not follow it."
        )
        return
    lead = fit.tree_aic - fit.aic
    better = f"{'M3' if lead > 0 else 'The tree'} fits better, by {abs(lead):.2f} in AIC"
    yield Text(f"{label}{better}{', which is little evidence' * (abs(lead) < _SLIGHT)}.")
    if fit.people:
        yield Caution(
            "Different people met different response sets, so differences between them may pass "
            "for a difference between the models."
        )


def _contest(contest: Contest) -> str:
    outcome = "Neither fits significantly better"
    if contest.p is not None and contest.p < verdicts.ALPHA:
        outcome = f"{'M3' if contest.m3_g2 < contest.tree_g2 else 'The tree'} fits better"
    test = "" if contest.p is None else f" (paired t test of G², {p_phrase(contest.p)})"
    return (
        f"Fitted to each of {contest.people:,} people, M3 is better for {contest.m3_wins:,} and "
        f"the tree for {contest.tree_wins:,}, with G² summing to {contest.m3_g2:.2f} and "
        f"{contest.tree_g2:.2f}. {outcome}{test}."
    )
