"""The models of a comparison: named, fitted, and checked to describe the same data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpt_core.checks import known
from mpt_core.engine import Design
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.inference.analysis import Analysis, analyse
from mpt_core.inference.batch import arrange
from mpt_core.inference.options import Names, Options, several
from mpt_core.inference.results import Fit, Fits
from mpt_core.model import Model
from mpt_core.progress import Progress, part

Contender = Model | Fit | Fits


def fitted_candidates(
    contenders: Contender | Sequence[Contender] | Mapping[str, Contender],
    data: Any,
    covariates: Mapping[str, float] | None,
    person: str | None,
    variants: Names,
    by: Names | None,
    options: Options,
    progress: Progress,
) -> dict[str, Analysis]:
    """Each model and variant fitted to the data, as groups `by` or, if that is None, as people."""
    named = _named(contenders)
    variants = list(dict.fromkeys(filter(None, map(str.strip, several(variants)))))
    if len(named) * (1 + len(variants)) < 2:
        raise MptError("A comparison needs two models, or one model and a variant of it.")
    models = [contender for contender in named.values() if isinstance(contender, Model)]
    for name in covariates or ():
        known("covariate", name, {each.name for model in models for each in model.covariates})
    found: dict[str, Analysis] = {}
    for name, contender in named.items():
        if not isinstance(contender, Model):
            if data is not None or variants or by != () or options.pool or options.across:
                raise MptError("Give models with data and options, or finished fits alone.")
            found[name] = _analysis(contender)
            continue
        if data is None:
            raise MptError("Models need data to be compared on.")
        with _about(name):
            wanted = {covariate.name for covariate in contender.covariates}
            own = {key: value for key, value in (covariates or {}).items() if key in wanted}
            asked = several(by) + several(options.across)
            counts = read_counts(data, contender, covariates=own, person=person, conditions=asked)
        apart = by is None or options.keeps_apart(counts)
        batch = arrange(contender, counts, None if apart else several(by), options)
        for variant in ["", *variants]:
            title = ", ".join(filter(None, [name, variant]))
            if len(named) == 1:
                title = variant or ("base model" if contender.restrictions else "unrestricted")
            stage = part(progress, len(found), len(found) + 1, len(named) * (1 + len(variants)))
            with _about(title):
                design = Design(batch.model.restrict(variant), batch.design.covariates)
                found[title] = analyse(replace(batch, design=design), options, stage)
    (first, reference), *others = found.items()
    for name, analysis in others:
        if not _same_data(reference, analysis):
            raise MptError(
                f"{first} and {name} were not fitted to the same counts, in the same trees and "
                "data sets, so their criteria cannot be compared."
            )
    return found


def _named(
    contenders: Contender | Sequence[Contender] | Mapping[str, Contender],
) -> dict[str, Contender]:
    """Models without a name go by their title, and by their restrictions where titles agree."""
    if isinstance(contenders, Mapping):
        names, items = [*map(str, contenders)], [*contenders.values()]
    else:
        names, items = [], [*contenders] if isinstance(contenders, Sequence) else [contenders]
    if not all(isinstance(item, Contender) for item in items):
        raise MptError("Compare models from read_model or the catalog, or fits of them.")
    if not names:
        models = [item if isinstance(item, Model) else item.analysis.batch.model for item in items]
        titles = Counter(model.notes.title for model in models)
        for model in models:
            restrictions = "; ".join(map(str, model.restrictions)) or "unrestricted"
            title = model.notes.title
            names.append(title if title and titles[title] == 1 else restrictions)
        if len(set(names)) < len(names):
            names = [f"model {at + 1}" for at in range(len(names))]
    return dict(zip(names, items, strict=True))


def _analysis(fit: Fit | Fits) -> Analysis:
    if isinstance(fit, Fit) and len(fit.analysis.solved) > 1:
        raise MptError("Give the whole result of fit_each, and not one of its fits.")
    return fit.analysis


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except MptError as error:
        raise MptError(f"With {name}: {error.message}", error.place) from None


def _same_data(one: Analysis, other: Analysis) -> bool:
    """Whether each data set has the same multinomials, in whatever order.

    Models may name their categories differently, but where the names agree the counts must too.
    """
    if not np.array_equal(_multinomials(one), _multinomials(other)):
        return False
    names, others = one.batch.model.categories, other.batch.model.categories
    if set(names) != set(others):
        return True
    totals = [each.solved.counts.sum(axis=1) for each in (one, other)]
    return np.array_equal(totals[0][:, np.argsort(names)], totals[1][:, np.argsort(others)])


def _multinomials(analysis: Analysis) -> NDArray[np.complex128]:
    """Each count above 0 as a pair with its tree's trials, sorted within its data set."""
    solved = analysis.solved
    pairs = (solved.counts + 1j * solved.trials[..., solved.design.tree_of]) * (solved.counts > 0)
    ordered = np.sort(pairs.reshape(len(solved), -1))
    return ordered[:, ordered.any(axis=0)]
