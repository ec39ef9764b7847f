"""Expressions as JSON, for the evaluator in the page."""

import math
from typing import Any

from mpt_core.expr.nodes import Call, Expr, Name, Number, Operand, Text, as_expr, walk


class Program:
    """A growing list of nodes, in which a part that expressions share stands once.

    A node is a number, a text, `{"name": name}`, or `[operation, *positions of its arguments]`.
    """

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.positions: dict[Expr, int] = {}

    def add(self, value: Operand) -> int:
        """The position of the expression's node, which is added if it is new."""
        expression = as_expr(value)
        for node in walk(expression, skip=self.positions):
            self.positions[node] = len(self.nodes)
            self.nodes.append(self._encoded(node))
        return self.positions[expression]

    def _encoded(self, node: Expr) -> Any:
        if isinstance(node, Call):
            return [node.op, *(self.positions[arg] for arg in node.args)]
        if isinstance(node, Name):
            return {"name": node.name}
        assert isinstance(node, Number | Text)
        if isinstance(node, Number) and not math.isfinite(node.value):
            raise ValueError(f"JSON cannot hold {node.value}.")
        return node.value
