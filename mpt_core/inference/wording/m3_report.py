"""M3 beside the span tree: the report of their fits, and of designs that tell them apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

from mpt_core.checks import listed
from mpt_core.inference.wording import setting, studies, verdicts
from mpt_core.m3 import BACKGROUND
from mpt_core.report import Block, Caution, Report, Style, Table, Text, counted, p_phrase

if TYPE_CHECKING:
    from mpt_core.inference.m3_fit import Contest, M3Fit, M3Fits
    from mpt_core.inference.span_plan import SpanDesign, SpanPlan

_FEW = 12
_SLIGHT = 4  # a difference in AIC that is a likelihood ratio of about 7


def report(found: M3Fits) -> Report:
    """The estimates, both models' fit, and what follows from it."""
    name: dict[str, Style] = {"fit": "text"} if len(found) > 1 else {}
    numbers: dict[str, Style] = dict.fromkeys(["estimate", "SE", "lower", "upper"], "precise")
    estimates = [
        (*[fit.label][: len(name)], parameter, *astuple(each))
        for fit in found
        for parameter, each in fit.estimates.items()
    ]
    criteria: dict[str, Style] = dict.fromkeys(
        ["AIC", "BIC", "tree's G²", "tree's AIC"], "statistic"
    )
    fits = [
        (
            *[f.label][: len(name)],
            f.response_sets,
            f.g2,
            f.df,
            f.p,
            f.aic,
            f.bic,
            f.tree_g2,
            f.tree_aic,
        )
        for f in found
    ]
    robust = (
        " They and the standard errors allow for differences between people (cluster-robust; "
        "--pool gives the classic values)."
    ) * any(fit.people for fit in found)
    blocks = [
        setting.data(found.data),
        Table("Estimates", {**name, "parameter": "text", **numbers, "note": "text"}, estimates, 40),
        Text(
            f"Every candidate has activation b = {BACKGROUND}, list items add a, and the cued item "
            f"adds c. Lower and upper are the limits of {100 * found.level:g}% profile-likelihood "
            f"intervals.{robust}"
        ),
        Table(
            "M3 and the tree",
            {**name, "sets": "count", "G²": "statistic", "df": "count", "p": "p", **criteria},
            fits,
            20,
        ),
        *_comparison(found),
    ]
    if any(fit.df and fit.p is None for fit in found):
        blocks.append(
            Text(
                "There is no p where χ² would mislead: for summed people, small counts or an estimate on a bound."
            )
        )
    source = f" to {found.data.source}" if found.data.source else ""
    return Report(f"M3, simple choice rule: fit{source}", [*blocks, Text(verdicts.VALIDITY)])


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


def plan_report(plan: SpanPlan) -> Report:
    """The best design in words, the ranking, and the check by simulation."""
    values = {name: f"{name} = {value:.3g}" for name, value in plan.parameters.items()}
    rows = {str(rank + 1): design for rank, design in enumerate(plan.designs)}
    rows |= {"yours": plan.own} if plan.own else {}
    blocks: list[Block] = [
        Text(
            f"Either the tree is true, with {values['Pi']} and {values['Pb']}, or M3, with "
            f"{values['a']} and {values['c']}. They predict the same with {_set(plan.matched_at)}. "
            f"The aim is power {plan.goal.target:g} to reject the wrong one by its G² at "
            f"α = {plan.goal.alpha:g}."
        ),
        Text(
            f"The best of {counted(plan.compared, 'pair')} of response sets {_needs(plan.designs[0])}"
        ),
        *([Text(f"Your design {_needs(plan.own)}")] if plan.own else []),
        Table(
            "Trials needed in each response set",
            {"design": "text", "other items + lures": "text", "df": "count"}
            | dict.fromkeys(["if the tree is true", "if M3 is", "either way"], "count"),
            [
                (
                    name,
                    ", ".join(f"{o} + {n}" for o, n in design.sets),
                    design.df,
                    *(each.trials for each in design.outcomes.values()),
                    design.trials,
                )
                for name, design in rows.items()
            ],
        ),
        *_check(rows, plan.seed),
        Text(
            "The trials are one person's, or those of people who are alike. Both models are taken "
            "to keep their parameters when the response set changes."
        ),
    ]
    return Report("Telling the span tree from M3", blocks)


def _set(counts: tuple[int, int]) -> str:
    return f"{counted(counts[0], 'other list item')} and {counted(counts[1], 'lure')}"


def _needs(design: SpanDesign) -> str:
    if design.trials is None:
        why = ": one response set never can" if len(design.sets) == 1 else ""
        return f"cannot tell the models apart{why}."
    sets = f": {'; and '.join(map(_set, design.sets))}" if len(design.sets) == 2 else ""
    return f"needs {counted(design.trials, 'trial')} in each set{sets}."


def _check(designs: dict[str, SpanDesign], seed: int) -> Iterator[Block]:
    checked = [
        (name, model, each.rejected, each.preferred)
        for name, design in designs.items()
        for model, each in design.outcomes.items()
        if each.rejected and each.preferred
    ]
    if not checked:
        return
    yield Table(
        "Check by simulation, with the trials needed either way",
        {"design": "text", "true model": "text"}
        | dict.fromkeys(["wrong one rejected", "true one fits better"], "percent"),
        [
            (name, model, rejected.value, preferred.value)
            for name, model, rejected, preferred in checked
        ],
    )
    rates = [rate for *_, rejected, preferred in checked for rate in (rejected, preferred)]
    yield Text(
        f"Each row rests on {rates[0].samples:,} simulated studies (seed {seed}), with Monte Carlo "
        f"standard errors of at most {max(rate.error for rate in rates):.1%}."
    )
    yield from studies.failures(sum(rate.failed for rate in rates[::2]))
