"""A planned study in words, and the reports on its simulated data and its recovery."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mpt_core.checks import listed
from mpt_core.report import Block, Caution, Report, Style, Table, Text, counted

if TYPE_CHECKING:
    from mpt_core.data.counts import Counts
    from mpt_core.planning.recovery import Recovery
    from mpt_core.planning.simulation import Simulated
    from mpt_core.planning.study import Study


def summary(study: Study) -> dict[str, Any]:
    """The study under its JSON keys."""
    return {
        "parameters": study.truth,
        "sd": study.variation.sds,
        "restrictions": list(map(str, study.model.restrictions)),
        "trials": study.tree_trials,
        "people": study.people,
        "conditions": list(map(str, study.conditions)),
        "covariates": {name: values[0] for name, values in study.design.covariates.items()},
        "total_trials": study.total,
    }


def people(study: Study, number: int) -> str:
    """Such as "30 people in each condition"."""
    return counted(number, "person", "people") + (" in each condition" if study.conditions else "")


def trials(study: Study, by_tree: Mapping[str, int]) -> str:
    """Such as "20 trials of pair and 10 of single"."""
    (tree, first), *others = by_tree.items()
    text = counted(first, "trial")
    if any(count != first for _, count in others):
        text = listed([f"{text} of {tree}", *(f"{count:,} of {name}" for name, count in others)])
    elif others:
        text += " per tree"
    return text + (f" at each of {study.design.rows} settings" if study.design.rows > 1 else "")


def described(study: Study) -> Iterator[Block]:
    """The study's size, and what is taken to be true."""
    size = f"{people(study, study.people)}, with {trials(study, study.tree_trials)}"
    if study.people * study.groups == 1:
        size = trials(study, study.tree_trials)
    sds, covariates = study.variation.sds, study.design.covariates
    values = [
        f"{name} = {value:.4g}" + (f" (SD {sds[name]:g})" if name in sds else "")
        for name, value in study.truth.items()
    ]
    settings = [
        f"{name} = {', '.join(f'{v:g}' for v in covariates[name][0])}" for name in covariates
    ]
    restrictions = [*map(str, study.model.restrictions)]
    sentences = [
        f"The study has {size} ({counted(study.total, 'trial')} in all).",
        settings and f"Covariates: {'; '.join(settings)}.",
        restrictions and f"Restrictions: {listed(restrictions)}.",
        f"Taken as true: {listed(values, 30)}." if values else "",
        sds and "People's values follow independent beta distributions with these means and SDs.",
    ]
    yield Text(
        " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)
    )


def failures(failed: int) -> Iterator[Block]:
    """A caution, if fits did not converge."""
    if failed:
        studies = counted(failed, "simulated study", "simulated studies")
        yield Caution(f"A fit did not converge in {studies}. Its best values were kept.")


def counts_table(counts: Counts, rows: int | None = None) -> Table:
    """Simulated counts as they are saved, or only the first rows."""
    responses = dict(zip(counts.categories, counts.values.T.astype(int), strict=True))
    parts: list[tuple[Mapping[str, Any], Style]] = [
        ({**counts.labels, **counts.covariates}, "text"),
        (responses, "count"),
    ]
    return Table.of(
        "Simulated counts" if rows is None or rows >= len(counts) else f"The first {rows} rows",
        *((name, style, part[name][:rows].tolist()) for part, style in parts for name in part),
    )


def simulated_report(simulated: Simulated) -> Report:
    """What was simulated, its first rows, and how to fit it."""
    study, rows = simulated.study, counted(len(simulated.counts), "row")
    options = ["--by data_set"] * (simulated.sets > 1) + ["--across condition"] * (study.groups > 1)
    advice = f" To fit them, add {' '.join(options)}." if options else ""
    made = f"Simulated {counted(simulated.sets, 'data set')} ({rows}) with seed {simulated.seed}."
    return Report(
        "Simulated data",
        [*described(study), Text(made + advice), counts_table(simulated.counts, rows=10)],
    )


def recovery_report(found: Recovery) -> Report:
    """Bias, RMSE and coverage, each beside its Monte Carlo error."""
    table = Table.of(
        "Recovery",
        ("parameter", "text", found.parameters),
        ("true", "probability", found.truth.tolist()),
        ("bias", "precise", found.bias.tolist()),
        ("bias ±", "precise", found.bias_error.tolist()),
        ("RMSE", "precise", found.rmse.tolist()),
        ("RMSE ±", "precise", found.rmse_error.tolist()),
        ("coverage", "percent", found.coverage.tolist()),
        ("coverage ±", "percent", found.coverage_error.tolist()),
        ("width", "probability", found.width.tolist()),
    )
    kind = {"profile": "profile-likelihood", "wald": "Wald"}[found.intervals]
    method = Text(
        f"From {found.samples:,} simulated studies (seed {found.seed}), each fitted as `mpt fit` "
        f"does. Coverage is how often the {100 * found.level:g}% {kind} interval held the true "
        "value, and width is its mean length. ± is a Monte Carlo standard error."
    )
    blocks = [*described(found.study), table, method, *_doubts(found), *failures(found.failed)]
    return Report("Parameter recovery", blocks)


def _doubts(found: Recovery) -> Iterator[Block]:
    names = np.array(found.parameters, object)
    never = found.missing == found.samples
    if never.any():
        yield Caution(
            f"This design gives no estimate of {listed(names[never])}: add a restriction."
        )
    if (some := (found.missing > 0) & ~never).any():
        counts = [f"{n} ({m:,})" for n, m in zip(names[some], found.missing[some], strict=True)]
        yield Caution(
            f"Some studies gave no estimate of {listed(counts)}. The table rests on the others."
        )
    if (low := found.coverage + 3 * found.coverage_error < found.level).any():
        yield Caution(f"The intervals of {listed(names[low])} cover less often than they should.")
