"""Formulas as data: scanned, parsed, evaluated and printed, and never run as code."""

from mpt_core.expr.evaluate import evaluate, evaluate_all
from mpt_core.expr.nodes import (
    Call,
    Expr,
    Name,
    Number,
    Operand,
    Text,
    call,
    names,
    product,
    substitute,
    total,
)
from mpt_core.expr.parse import parse
from mpt_core.expr.printing import to_latex, to_mathml, to_text

__all__ = [
    "Call",
    "Expr",
    "Name",
    "Number",
    "Operand",
    "Text",
    "call",
    "evaluate",
    "evaluate_all",
    "names",
    "parse",
    "product",
    "substitute",
    "to_latex",
    "to_mathml",
    "to_text",
    "total",
]
