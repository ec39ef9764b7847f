"""The branching that a drawing follows, recovered from a tree's flat list of branches."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from mpt_core.expr import Expr, Name, evaluate, names, product, substitute
from mpt_core.model.model import Model
from mpt_core.model.parts import Tree

_Rest = dict[int, tuple[Expr, ...]]
"""For each branch, by its position in the tree, the factors that are still to be drawn."""
_Split = list[tuple[Expr, _Rest]]


@dataclass(frozen=True, eq=False)
class Node:
    """A point in a tree: the factors that lead to it, and the branches that pass through it."""

    path: tuple[Expr, ...]
    branches: tuple[int, ...]
    children: tuple["Node", ...] = ()

    def descendants(self) -> Iterator["Node"]:
        """Every node below this one, parents before their children."""
        for child in self.children:
            yield child
            yield from child.descendants()


DEEPEST = 40
"""No page could show a deeper tree."""


def outline(model: Model, tree: Tree) -> Node | None:
    """The tree's root, or None where its equations form no tree that can be drawn.

    Factors keep their written order wherever that order branches properly.
    """
    if max(len(branch.factors) for branch in tree.branches) > DEEPEST:
        return None
    used = names(*(substitute(branch.probability, model.rates) for branch in tree.branches))
    somewhere = dict(zip(used, np.random.default_rng(0).uniform(0.2, 0.8, len(used)), strict=True))

    @cache
    def chance(factor: Expr) -> float:
        return float(evaluate(substitute(factor, model.rates), somewhere))

    def is_whole(split: _Split) -> bool:
        return abs(sum(chance(factor) for factor, _ in split) - 1) <= 0.002

    def grow(path: tuple[Expr, ...], rest: _Rest) -> Node | None:
        if not all(rest.values()):
            return Node(path, tuple(rest)) if len(rest) == 1 else None
        split = _as_written(rest)
        if not is_whole(split):
            split = [(factor, run) for factor, group in split for run in _runs(group, chance)]
            split.sort(key=lambda way: min(way[1]))
        if not is_whole(split):
            split = _by_common_parameter(rest)
        children = [grow((*path, factor), group) for factor, group in split]
        grown = tuple(filter(None, children))
        return Node(path, tuple(rest), grown) if grown and len(grown) == len(children) else None

    root = grow((), {index: branch.factors for index, branch in enumerate(tree.branches)})
    return root if root and root.children else None


def branch_list(tree: Tree) -> Node:
    """A root with one step to each leaf, which any tree's equations allow."""
    leaves = [Node((product(branch.factors),), (i,)) for i, branch in enumerate(tree.branches)]
    return Node((), tuple(range(len(leaves))), tuple(leaves))


def _as_written(rest: _Rest) -> _Split:
    groups: dict[tuple[Expr, int | None], _Rest] = defaultdict(dict)
    for index, (first, *others) in rest.items():
        # Branches that end here are separate leaves even if their factors are equal: 0.5 and 0.5.
        groups[first, None if others else index][index] = tuple(others)
    return [(factor, group) for (factor, _), group in groups.items()]


def _runs(rest: _Rest, chance: Callable[[Expr], float]) -> Iterator[_Rest]:
    """The branches in runs that each sum to 1: two ways of 1/2 are two nodes, not one."""
    run: _Rest = {}
    so_far = 0.0
    for index, factors in rest.items():
        run[index] = factors
        so_far += math.prod(map(chance, factors))
        if abs(so_far - 1) < 1e-12:
            yield run
            run, so_far = {}, 0.0
    if run:
        yield run


def _by_common_parameter(rest: _Rest) -> _Split:
    """The split by a parameter that every branch holds, though not always first."""
    for name in names(*next(iter(rest.values()))):
        groups: dict[Expr, _Rest] = {Name(name): {}, 1 - Name(name): {}}
        for index, factors in rest.items():
            found = next((i for i, factor in enumerate(factors) if factor in groups), None)
            if found is None:
                break
            groups[factors[found]][index] = factors[:found] + factors[found + 1 :]
        else:
            if all(groups.values()):
                return list(groups.items())
    return []
