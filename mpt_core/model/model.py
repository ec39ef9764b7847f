"""The model, and what it predicts."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpt_core.checks import Floats, in_range, known
from mpt_core.errors import MptError
from mpt_core.expr import Expr, evaluate_all, names, substitute, total
from mpt_core.model import multinomial
from mpt_core.model.parts import Covariate, Notes, Tree

Values = Mapping[str, ArrayLike]


@dataclass(frozen=True)
class Model:
    """An immutable multinomial processing tree model.

    `rates` name expressions in the covariates, such as a guessing rate `1/(1+n_other)`, for
    branches to use as factors. Every other name in a branch is a covariate or a parameter.
    """

    trees: tuple[Tree, ...]
    covariates: tuple[Covariate, ...] = ()
    rates: Mapping[str, Expr] = field(default_factory=dict, hash=False)
    notes: Notes = field(default_factory=Notes, hash=False)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names of the probabilities to estimate, in order of first appearance."""
        fixed = {*self.rates, *(covariate.name for covariate in self.covariates)}
        factors = (f for tree in self.trees for branch in tree.branches for f in branch.factors)
        return tuple(name for name in names(*factors) if name not in fixed)

    @cached_property
    def category_names(self) -> Mapping[tuple[str, str], str]:
        """The name of each (tree, label): the label, or "tree:label" where trees share it."""
        pairs = [(tree.name, label) for tree in self.trees for label in tree.categories]
        uses = Counter(label for _, label in pairs)
        return {
            (tree, label): label if uses[label] == 1 else f"{tree}:{label}" for tree, label in pairs
        }

    @cached_property
    def categories(self) -> tuple[str, ...]:
        """Every category's name, tree by tree. Arrays of counts follow this order."""
        return tuple(self.category_names.values())

    @cached_property
    def tree_slices(self) -> Mapping[str, slice]:
        """Where each tree's categories lie in `categories`."""
        slices, start = {}, 0
        for tree in self.trees:
            slices[tree.name] = slice(start, start := start + len(tree.categories))
        return slices

    @cached_property
    def equations(self) -> Mapping[str, Expr]:
        """Each category's probability as the sum of its branches, as they are written."""
        paths = defaultdict(list)
        for tree in self.trees:
            for branch in tree.branches:
                paths[self.category_names[tree.name, branch.category]].append(branch.probability)
        return {category: total(paths[category]) for category in self.categories}

    def resolve(self, expression: Expr) -> Expr:
        """The expression in parameters and covariates alone."""
        return substitute(expression, self.rates)

    def predict(self, parameters: Values, covariates: Values | None = None) -> dict[str, Floats]:
        """Each category's probability. Arrays of values broadcast against each other."""
        values = _checked("parameter", parameters, [Covariate(p, 0, 1) for p in self.parameters])
        values |= _checked("covariate", covariates or {}, list(self.covariates))
        try:
            shape = np.broadcast_shapes(*(value.shape for value in values.values()))
        except ValueError:
            shapes = ", ".join(f"{name} {value.shape}" for name, value in values.items())
            raise MptError(f"The values' shapes do not go together: {shapes}.") from None
        results = evaluate_all(map(self.resolve, self.equations.values()), values)
        return {
            category: (result + np.zeros(shape))[()]
            for category, result in zip(self.categories, results, strict=True)
        }

    def log_probability(
        self, counts: Values, parameters: Values, covariates: Values | None = None
    ) -> Floats:
        """The log probability of each category's count, with the multinomial coefficient."""
        ranges = [Covariate(category, low=0, whole=True) for category in self.categories]
        observed = _stack(_checked("category", counts, ranges))
        chances = _stack(self.predict(parameters, covariates))
        trees = self.tree_slices.values()
        logs = [multinomial.log_probability(observed[..., t], chances[..., t]) for t in trees]
        return sum(logs[1:], logs[0])

    def simulate(
        self,
        parameters: Values,
        trials: ArrayLike | Values,
        covariates: Values | None = None,
        *,
        seed: int | np.random.Generator | None = None,
    ) -> dict[str, NDArray[np.int64]]:
        """Simulated counts per category, from `trials` in every tree or a number per tree."""
        per_tree = (
            trials if isinstance(trials, Mapping) else dict.fromkeys(self.tree_slices, trials)
        )
        known_trees = [known("tree", name, self.tree_slices) for name in per_tree]
        chances, random = _stack(self.predict(parameters, covariates)), np.random.default_rng(seed)
        counts: dict[str, NDArray[np.int64]] = {}
        for tree, columns in self.tree_slices.items():
            if tree not in known_trees:
                raise MptError(f"No number of trials was given for the tree {tree}.")
            size = in_range("trials", per_tree[tree], 0, 10**15, whole=True).astype(np.int64)
            drawn = random.multinomial(size, np.clip(chances[..., columns], 0, 1))
            counts.update(zip(self.categories[columns], np.moveaxis(drawn, -1, 0), strict=True))
        return counts


def _checked(kind: str, given: Values, ranges: list[Covariate]) -> dict[str, Floats]:
    wanted = {allowed.name: allowed for allowed in ranges}
    for name in given:
        known(kind, name, wanted)
    if missing := [name for name in wanted if name not in given]:
        raise MptError(f"No value was given for the {kind} {missing[0]}.")
    return {
        name: in_range(name, given[name], allowed.low, allowed.high, whole=allowed.whole)
        for name, allowed in wanted.items()
    }


def _stack(columns: Mapping[str, Floats]) -> Floats:
    return np.stack(np.broadcast_arrays(*columns.values()), axis=-1)
