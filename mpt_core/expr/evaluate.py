"""Evaluates expressions with NumPy, so that any name may stand for an array."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mpt_core.errors import MptError
from mpt_core.expr.nodes import Call, Expr, Name, Number, Text, fold
from mpt_core.expr.operations import OPERATIONS


def evaluate(expression: Expr, values: Mapping[str, Any]) -> Any:
    """The expression's value. Arrays among `values` broadcast against each other."""
    return evaluate_all([expression], values)[0]


def evaluate_all(expressions: Iterable[Expr], values: Mapping[str, Any]) -> list[Any]:
    """The value of each expression. Parts that they share are computed once."""

    def compute(node: Expr, args: list[Any]) -> Any:
        if isinstance(node, Call):
            return OPERATIONS[node.op](*args)
        if isinstance(node, Name):
            if node.name not in values:
                raise MptError(f"No value was given for {node.name}.")
            return values[node.name]
        assert isinstance(node, Number | Text)
        return node.value

    with np.errstate(all="ignore"):
        return fold(expressions, compute)
