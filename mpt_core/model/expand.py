"""Multiplies an equation out into branches, keeping each one's factors in the order written."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from mpt_core import limits
from mpt_core.checks import listed
from mpt_core.errors import MptError, Place
from mpt_core.expr import Call, Expr, Name, Number, evaluate, names, product, to_text, total
from mpt_core.expr.nodes import fold

Factors = tuple[Expr, ...]
_ONE = Number(1.0)


class _Term(NamedTuple):
    sign: int
    factors: Factors


class Expander:
    """Expands the equations of one model, and keeps count of how large it has grown."""

    def __init__(self, fixed: Collection[str]) -> None:
        """`fixed` names the covariates and rates. Every other name is a parameter."""
        self.fixed = fixed
        self.branches = self.factors = 0.0
        self.constants: set[Expr] = set()
        self.steps: dict[Expr, Expr] = {}  # from each p and 1 - p to p

    def measure(self, equation: Expr, place: Place) -> None:
        """Refuse an equation that is no MPT or passes a limit. This expands nothing."""
        branches, factors = fold([equation], lambda node, args: self._size(node, args, place))[0]
        self._grow(branches, factors, place)

    def expand(self, equation: Expr, place: Place) -> list[Factors]:
        """The factors of each branch of an equation that was measured."""
        terms = fold([equation], self._terms)[0]
        if all(term.sign > 0 for term in terms):
            return [term.factors or (_ONE,) for term in terms]
        branches = self._without_subtraction(terms, place)
        self._grow(len(branches) - len(terms), 0, place)
        return branches or [(Number(0.0),)]

    def _grow(self, branches: float, factors: float, place: Place) -> None:
        self.branches += branches
        self.factors += factors
        check_branch_count(self.branches, place)
        check_factor_count(self.factors, place)

    def _size(
        self, node: Expr, args: list[tuple[float, float]], place: Place
    ) -> tuple[float, float]:
        """How many branches a node makes, and how many factors they hold together."""
        if node in self.steps or node in self.constants:
            return 1, 1
        if isinstance(node, Name) and node.name not in self.fixed:
            self.steps[node] = self.steps[1 - node] = node
            return 1, 1
        if not isinstance(node, Call) or self.constants.issuperset(node.args):
            if not names(node) and not math.isfinite(evaluate(node, {})):
                raise MptError(f"{to_text(node)} is not a finite number.", place)
            self.constants.add(node)
            return 1, 1
        if node.op == "/" and node.args[1] not in self.constants:
            name = next(name for name in names(node.args[1]) if name not in self.fixed)
            raise MptError(
                f"An MPT model cannot divide by the parameter {name}. If {name} is a known number "
                f"of the design, declare it on a line of its own: #! covariate {name}",
                place,
            )
        if node.op == "/" and not names(node.args[1]) and not evaluate(node.args[1], {}):
            raise MptError("An equation cannot divide by 0.", place)
        if node.op == "^":
            (branches, factors), power = args[0], _power(node, place)
            # Past the limits any large number serves, and a capped one cannot overflow.
            copies = branches ** min(power - 1, 20)
            return _capped(copies * branches, power * factors * copies)
        if node.op not in ("*", "/"):
            return _capped(sum(size[0] for size in args), sum(size[1] for size in args))
        branches, factors = 1.0, 0.0
        for more, longer in args:
            branches, factors = _capped(branches * more, factors * more + longer * branches)
        return branches, factors

    def _terms(self, node: Expr, args: list[list[_Term]]) -> list[_Term]:
        if node in self.steps:
            return [_Term(1, (node,))]
        if node in self.constants and not (isinstance(node, Call) and node.op == "*"):
            negative = isinstance(node, Call) and not names(node) and evaluate(node, {}) < 0
            return [_Term(-1, (-node,)) if negative else _Term(1, (node,))]
        assert isinstance(node, Call)
        if node.op == "/":
            return [self._divided(term, args[1][0].sign, node.args[1]) for term in args[0]]
        if node.op in ("*", "^"):
            parts = args if node.op == "*" else args[:1] * int(evaluate(node.args[1], {}))
            return [
                _Term(
                    math.prod([term.sign for term in terms]),
                    tuple([factor for term in terms for factor in term.factors]),
                )
                for terms in itertools.product(*parts)
            ]
        if node.op != "+":
            args[-1] = [_Term(-sign, factors) for sign, factors in args[-1]]
        return [term for terms in args for term in terms]

    def _divided(self, term: _Term, sign: int, divisor: Expr) -> _Term:
        # `a*1/n` is parsed as `(a*1)/n`, and means the steps a and 1/n.
        factors = term.factors
        if not factors or factors[-1] in self.steps:
            factors += (_ONE,)
        last = factors[-1] / (divisor if sign > 0 else -divisor)
        return _Term(term.sign * sign, (*factors[:-1], last))

    def _without_subtraction(self, terms: list[_Term], place: Place) -> list[Factors]:
        """Rewrite a difference as a sum, as 1 - a*b is (1-a) + a*(1-b).

        The terms are split on one parameter after another, until what is subtracted cancels.
        """
        branches: list[Factors] = []
        pending: list[tuple[Factors, list[_Term]]] = [((), terms)]
        while pending:
            path, terms = pending.pop()
            terms.sort(key=lambda term: term.sign)
            step = next((f for term in terms for f in term.factors if f in self.steps), None)
            if terms[0].sign > 0:
                branches += [path + _without_ones(term.factors) or (_ONE,) for term in terms]
            elif step is not None:
                groups = self._split(terms, self.steps[step], place)
                pending += [(path + steps, group) for steps, group in groups.items()]
            elif (weight := _net_weight(terms, path, place)) is not None:
                branches.append(path + _without_ones((weight,)) or (_ONE,))
        return branches

    def _split(self, terms: list[_Term], p: Expr, place: Place) -> dict[Factors, list[_Term]]:
        """Group the terms by their powers of p and 1 - p, once all are of one degree in p."""
        q = 1 - p
        powers = [(term.factors.count(p), term.factors.count(q)) for term in terms]
        degree = max(map(sum, powers))
        if degree > limits.BRACKET_DEPTH:
            message = f"A difference may hold powers of {limits.BRACKET_DEPTH} at most."
            raise MptError(message, place)
        groups = defaultdict(list)
        for (sign, factors), (ups, downs) in zip(terms, powers, strict=True):
            rest, missing = tuple(f for f in factors if f not in (p, q)), degree - ups - downs
            self._grow(0, (missing + 1) * (len(rest) + degree + 1), place)
            for more in range(missing + 1):
                ways = _without_ones((Number(float(math.comb(missing, more))),))
                steps = (p,) * (ups + more) + (q,) * (degree - ups - more)
                groups[steps].append(_Term(sign, rest + ways))
        return groups


def check_branch_count(count: float, place: Place) -> None:
    """Refuse a model of more branches than the limit."""
    if count > limits.BRANCHES:
        raise MptError(
            f"A model may have {limits.BRANCHES:,} branches at most, once its brackets are "
            "multiplied out.",
            place,
        )


def check_factor_count(count: float, place: Place) -> None:
    """Refuse a model whose branches are too long in all."""
    if count > limits.FACTORS:
        raise MptError(f"A model may hold {limits.FACTORS:,} factors at most.", place)


def check_parameter_count(count: int, place: Place) -> None:
    """Refuse a model of more parameters than the limit."""
    if count > limits.PARAMETERS:
        raise MptError(f"A model may have {limits.PARAMETERS:,} parameters at most.", place)


def _capped(branches: float, factors: float) -> tuple[float, float]:
    return min(branches, 2.0 * limits.BRANCHES), min(factors, 2.0 * limits.FACTORS)


def _power(node: Call, place: Place) -> float:
    power = -1.0 if names(node.args[1]) else float(evaluate(node.args[1], {}))
    if power < 0 or not power.is_integer():
        message = f"In {to_text(node)}, the power must be a whole number of 0 or more, as in u^2."
        raise MptError(message, place)
    return power


def _without_ones(factors: Factors) -> Factors:
    return tuple(factor for factor in factors if factor is not _ONE)


def _net_weight(terms: list[_Term], path: Factors, place: Place) -> Expr | None:
    """What is left of terms that hold no parameter; None if they cancel."""
    added, taken = (
        total(product(_without_ones(term.factors)) for term in terms if term.sign == sign)
        for sign in (1, -1)
    )
    if names(added, taken):
        return None if added is taken else added - taken
    plus, minus = float(evaluate(added, {})), float(evaluate(taken, {}))
    if math.isclose(plus, minus, rel_tol=1e-12):
        return None
    if not plus > minus:
        raise MptError(
            f"This equation is not a sum of branches: what it subtracts can outweigh the rest "
            f"for some values of {listed(names(*path)) or 'its parameters'}. Write a three-way "
            "choice in two steps: a, (1-a)*b and (1-a)*(1-b), not a, b and 1-a-b.",
            place,
        )
    return Number(plus - minus)
