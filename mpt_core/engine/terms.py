"""Multiplies restricted branches out into terms: a weight times powers of x and 1 - x."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from itertools import product as choices
from math import prod
from typing import NamedTuple

from mpt_core import limits
from mpt_core.errors import MptError
from mpt_core.expr import Call, Expr, Name, names, product, total
from mpt_core.model import Model
from mpt_core.model.restriction import complemented

Factors = tuple[Expr, ...]


class Term(NamedTuple):
    """A part of one output. With F free parameters, slot k is x[k] and slot F + k is 1 - x[k]."""

    output: int
    powers: dict[int, int]
    weight: Expr


def terms_of(model: Model, paths: Iterable[tuple[int, Sequence[Expr]]]) -> list[Term]:
    """The terms of products of the model's factors. Those that differ only in weight are merged."""
    free = [Name(name) for name in model.free_parameters]
    slots = {factor: slot for slot, factor in enumerate([*free, *(1 - x for x in free)])}
    options: dict[Expr, list[Factors]] = {factor: [(factor,)] for factor in slots}
    weights = defaultdict(list)
    size = 0
    for output, factors in paths:
        for factor in factors:
            if factor not in options:
                options[factor] = _expanded(model.resolve(factor), slots)
        ways = [options[factor] for factor in factors]
        size = _within_limit(size + prod(map(len, ways)))
        for way in choices(*ways):
            flat = list(chain.from_iterable(way))
            used = tuple(sorted(slots[factor] for factor in flat if factor in slots))
            weights[output, used].append(tuple(f for f in flat if f not in slots))
    sums = {parts: total(map(product, parts)) for parts in set(map(tuple, weights.values()))}
    return [Term(output, Counter(used), sums[tuple(p)]) for (output, used), p in weights.items()]


def _expanded(factor: Expr, slots: dict[Expr, int]) -> list[Factors]:
    """A factor as a sum of products with no subtraction: 1 - s*c is (1-s) + s*(1-c)."""
    if factor in slots or not any(Name(name) in slots for name in names(factor)):
        return [(factor,)]
    assert isinstance(factor, Call)
    inner = complemented(factor)
    if inner is None:
        assert factor.op == "*"
        parts = [_expanded(part, slots) for part in factor.args]
        _within_limit(prod(map(len, parts)))
        return [tuple(chain.from_iterable(way)) for way in choices(*parts)]
    if (twice := complemented(inner)) is not None:
        return _expanded(twice, slots)
    assert isinstance(inner, Call)
    steps = [product([*inner.args[:i], 1 - failed]) for i, failed in enumerate(inner.args)]
    return [way for step in steps for way in _expanded(step, slots)]


def _within_limit(size: int) -> int:
    if size > limits.BRANCHES:
        raise MptError(
            f"A model may have {limits.BRANCHES:,} branches at most, once the products in its "
            "restrictions are multiplied out."
        )
    return size
