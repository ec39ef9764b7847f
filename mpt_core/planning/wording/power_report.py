"""The report of a power analysis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mpt_core.planning.noncentral import LEAST_SHARE, SLIGHT_GAIN
from mpt_core.planning.wording import studies
from mpt_core.report import Block, Caution, Column, Report, Table, Text, counted

if TYPE_CHECKING:
    from mpt_core.planning.power import Needed, Power
    from mpt_core.planning.study import Study

_NOTABLE = 0.04
_CURVE_ROWS = 8


def report(found: Power) -> Report:
    """The power, the study that is needed, the best split and the curve."""
    blocks = [*studies.described(found.study), *_power(found)]
    if found.noncentrality:
        blocks += [*_needed(found), *_split(found)]
    blocks += [_curve(found), *studies.failures(found.failed)]
    return Report(f"Power of the test of {found.test}", blocks)


def _power(found: Power) -> Iterator[Block]:
    rate, level = found.simulated, f"α = {found.goal.alpha:g}"
    if rate:
        seen = f"{rate.value:.3f} ± {rate.error:.3f} of {rate.samples:,} simulated studies"
    if found.reason:
        yield Text(
            f"Power is {found.power:.3f} at {level}: the default test of `mpt fit` rejected in "
            f"{seen} (± is a Monte Carlo standard error; seed {found.seed}). The noncentral χ² "
            f"formula does not hold, as {found.reason}."
        )
    else:
        check = f" As a check, the default test of `mpt fit` rejected in {seen}." if rate else ""
        yield Text(
            f"Power is {found.power:.3f} at {level}, by the noncentral χ² distribution with "
            f"{found.df} df and noncentrality {found.noncentrality:.2f}.{check}"
        )
    if not found.noncentrality:
        yield Caution(
            f"The true values meet {found.test}, so this is the rate of false alarms. For power, "
            "give values that break the restriction."
        )


def _needed(found: Power) -> Iterator[Block]:
    study, needed, goal = found.study, found.needed, f"Power {found.goal.target:g}"
    if needed is None:
        assert found.points is not None  # the formula always has an answer
        largest = counted(found.points.trials[-1], "trial")
        if study.people > 1:
            largest = f"{studies.people(study, round(found.points.people[-1]))} and {largest}"
        yield Caution(f"{goal} is out of reach, even with {largest}, the most that was simulated.")
        return
    yield Text(f"{goal} takes {'about ' * bool(found.reason)}{_size(study, needed)}.")
    if (checked := found.needed_in_simulation) and checked.total > needed.total * (1 + _NOTABLE):
        text = f"In simulation, the default test takes about {_size(study, checked)}."
        if checked.trials is None and study.total > study.people * study.groups:
            text += (
                " Unlike `mpt fit --pool`, it spends some power on allowing for differences "
                "between people, even if there are none."
            )
        yield Text(text)
    if max(study.people, needed.people) > 1 and not study.variation:
        yield Caution(
            "This takes everyone to have the same parameters. People who differ need a larger "
            "study: plan it with --people and --sd."
        )


def _size(study: Study, needed: Needed) -> str:
    total = counted(needed.total, "trial")
    ways = [f"{studies.people(study, needed.people)} with the planned trials"]
    if needed.trials and study.people * study.groups == 1:
        ways = [studies.trials(study, needed.trials)] + ways * (needed.people > 1)
    elif needed.trials:
        ways.append(f"the planned people with {studies.trials(study, needed.trials)}")
    return f"{total} in all: " * (ways[0] != total) + ", or ".join(ways)


def _split(found: Power) -> Iterator[Block]:
    if not (split := found.split):
        return
    if split.power < found.power + max(SLIGHT_GAIN, 2 * found.error):
        yield Text("Another split of the trials over the trees would gain little or no power.")
        return
    alike = ", chosen as if people were alike," if found.study.variation else ""
    yield Text(
        f"The best split of the same trials{alike} has power {split.power:.3f}. Each tree keeps at "
        f"least {LEAST_SHARE:.0%} of an even share. Moving trials can change the task itself, "
        "such as the bias to guess, and other tests may lose power."
    )
    yield Table.of(
        "Trials per person",
        ("tree", "text", split.trials),
        ("planned", "count", found.study.tree_trials.values()),
        ("best", "count", split.trials.values()),
    )


def _curve(found: Power) -> Table:
    """The sizes that were simulated, or some points on the formula's curve."""
    study, points = found.study, found.points
    if points and (found.reason or not found.needed or len(points.trials) > 1):
        totals = points.trials
    else:
        unit = study.total / study.people if study.people > 1 else 1
        sizes = np.linspace(0, 2, _CURVE_ROWS + 1)[1:] * (found.needed.total if found.needed else 0)
        totals, points = np.union1d(np.ceil(sizes[sizes > 0] / unit) * unit, study.total), None
    columns: list[Column] = [("trials in all", "count", totals.tolist())]
    people = totals * study.people / study.total
    if study.people > 1 and np.allclose(people, people.round()):
        heading = "people per condition" if study.conditions else "people"
        columns.insert(0, (heading, "count", people.round().tolist()))
    if not found.reason:
        exact = found.goal.power(found.noncentrality * totals / study.total, found.df)
        columns.append(("by formula", "probability", exact.tolist()))
    elif found.curve:
        smooth = np.interp(totals, found.curve.trials, found.curve.power)
        columns.append(("smoothed", "probability", smooth.tolist()))
    if points:
        columns.append(("simulated", "probability", points.power.tolist()))
        columns.append(("±", "probability", points.error.tolist()))
    return Table.of("Power curve", *columns)
