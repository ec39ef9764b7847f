"""Checks that each tree's probabilities sum to 1, whatever the parameters are."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mpt_core.checks import listed
from mpt_core.errors import NOWHERE, MptError, Place
from mpt_core.expr import Expr, Name, evaluate_all, names
from mpt_core.model.model import Model
from mpt_core.model.parts import Covariate, Tree

TOLERANCE = 1e-6
_POINTS = 6


def check_tree_sums(model: Model, places: Mapping[str, Place]) -> None:
    """Refuse a model with a tree that does not sum to 1, saying which and by how much."""
    random = np.random.default_rng(0)
    values = {name: random.uniform(0.1, 0.9, _POINTS) for name in model.parameters}
    for points in values.values():
        points[0] = 0.5  # the easiest point to check by hand
    for name, value in typical_covariates(model.covariates, model.notes.starts).items():
        values[name] = np.full(_POINTS, value)
    for covariate in (covariate for covariate in model.covariates if covariate.whole):
        steps = values[covariate.name][1:] + random.integers(0, 5, _POINTS - 1)
        values[covariate.name][1:] = np.minimum(steps, np.floor(covariate.high))
    chances = branch_probabilities(model.trees, model.rates, values)
    for tree, branches in zip(model.trees, chances, strict=True):
        sums = np.broadcast_to(sum(branches), _POINTS)
        if (wrong := ~(abs(sums - 1) <= TOLERANCE)).any():
            point = int(wrong.argmax())
            at = {name: float(value[point]) for name, value in values.items()}
            message = _explain(model, tree, float(sums[point]), at)
            raise MptError(message, places.get(tree.name, NOWHERE))


def branch_probabilities(
    trees: Sequence[Tree], rates: Mapping[str, Expr], values: Mapping[str, Any]
) -> list[list[Any]]:
    """Tree by tree, the probability of each branch, before any restriction."""
    factors = list({f: None for tree in trees for b in tree.branches for f in b.factors})
    values = {**values, **dict(zip(rates, evaluate_all(rates.values(), values), strict=True))}
    value = dict(zip(factors, evaluate_all(factors, values), strict=True))
    with np.errstate(all="ignore"):
        return [
            [math.prod(value[factor] for factor in branch.factors) for branch in tree.branches]
            for tree in trees
        ]


def typical_covariates(
    covariates: Iterable[Covariate], starts: Mapping[str, float]
) -> dict[str, float]:
    """A design to check a model in. Rates in the data may be tied, so start values come first."""
    return {c.name: starts.get(c.name, _typical(c)) for c in covariates}


def _typical(covariate: Covariate) -> float:
    low, high = max(covariate.low, min(0, covariate.high)), covariate.high
    value = (low + high) / 2 if high - low < 8 else low + 3
    return float(np.ceil(value)) if covariate.whole else value


def _explain(model: Model, tree: Tree, total: float, at: Mapping[str, float]) -> str:
    factors = {factor for branch in tree.branches for factor in branch.factors}
    used = set(names(*map(model.resolve, factors)))
    shown = [f"{name} = {value:.3g}" for name, value in at.items() if name in used]
    where = f" where {listed(shown, most=8)}" if shown else ""
    gap = f"{abs(total - 1):.3g} too {'much' if total > 1 else 'little'}"
    message = f"The tree {tree.name} sums to {total:.6g}, not 1 ({gap}){where}."
    lone = [p for p in model.parameters if (Name(p) in factors) != (1 - Name(p) in factors)]
    if lone:
        return (
            f"{message} Only one of p and 1-p appears for {listed(lone)}: look for a misspelt "
            "name or a missing branch. Declare a known number with #! covariate or #! rate."
        )
    if len(used & {covariate.name for covariate in model.covariates}) > 1:
        return (
            f"{message} Where a covariate follows from others, declare it with #! rate, or give "
            "them all start values that go together."
        )
    if abs(total - 1) < 0.02:
        return f"{message} Write a rounded constant as a fraction: 1/3, not 0.33."
    return f"{message} Look for a branch that is missing, repeated or in another tree."
