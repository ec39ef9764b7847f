"""Prints arithmetic as plain text, LaTeX or MathML, with only the brackets it needs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape

import numpy as np

from mpt_core.expr.nodes import Call, Expr, Name, Number, fold

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 2, "^": 3}
_ATOM = 4


@dataclass(frozen=True)
class Notation:
    """How one language writes arithmetic. Each form is a format string."""

    name: Callable[[str], str]
    number: str
    brackets: str
    forms: Mapping[str, str]
    stacked: bool = False  # fractions and exponents stand apart, and so need no brackets

    def write(self, expression: Expr) -> str:
        """The expression in this notation."""
        return fold([expression], self._node)[0][0]

    def _node(self, node: Expr, args: list[tuple[str, int]]) -> tuple[str, int]:
        if isinstance(node, Name):
            return self.name(node.name), _ATOM
        if isinstance(node, Number):
            digits = np.format_float_positional(node.value, trim="-")
            return self.number.format(digits), _ATOM if node.value >= 0 else _PRECEDENCE["neg"]
        assert isinstance(node, Call)
        op, level = node.op, _PRECEDENCE[node.op]
        first, later = (level + 1, level) if op in ("^", "neg") else (level, level + 1)
        if self.stacked:
            first, later = {"/": (0, 0), "^": (first, 0), "*": (level, level)}.get(
                op, (first, later)
            )
        parts = [
            text if binds >= (later if position else first) else self.brackets.format(text)
            for position, (text, binds) in enumerate(args)
        ]
        form = self.forms[op]
        return form.join(parts) if op in "+-*" else form.format(*parts), level


def split_name(name: str) -> tuple[str, str]:
    """A name's stem and what is typeset below it: D_A[few] gives "D" and "A,few"."""
    stem, *rest = [part for part in re.split(r"[_\[\]]", name) if part] or [name]
    return stem, ",".join(rest)


def latex_text(text: str) -> str:
    """Users' text with LaTeX's special characters made plain."""
    words = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    return re.sub(r"[\\^~#$%&_{}]", lambda found: words.get(found[0], "\\" + found[0]), text)


def _latex_name(name: str) -> str:
    stem, below = map(latex_text, split_name(name))
    symbol = stem if len(stem) == 1 else rf"\mathit{{{stem}}}"
    return rf"{symbol}_{{\mathrm{{{below}}}}}" if below else symbol


def _mathml_name(name: str) -> str:
    stem, below = map(escape, split_name(name))
    return f"<msub><mi>{stem}</mi><mtext>{below}</mtext></msub>" if below else f"<mi>{stem}</mi>"


TEXT = Notation(
    str, "{}", "({})", {"+": " + ", "-": "-", "*": "*", "/": "{}/{}", "^": "{}^{}", "neg": "-{}"}
)
LATEX = Notation(
    _latex_name,
    "{}",
    r"\left({}\right)",
    {
        "+": " + ",
        "-": " - ",
        "*": r" \cdot ",
        "/": r"\frac{{{}}}{{{}}}",
        "^": "{{{}}}^{{{}}}",
        "neg": "-{}",
    },
    stacked=True,
)
MATHML = Notation(
    _mathml_name,
    "<mn>{}</mn>",
    '<mrow><mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo></mrow>',
    {
        "+": "<mo>+</mo>",
        "-": "<mo>−</mo>",
        "*": "<mo>·</mo>",
        "/": "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
        "^": "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>",
        "neg": "<mo>−</mo>{}",
    },
    stacked=True,
)


def to_text(expression: Expr) -> str:
    """Plain text that `parse` reads back."""
    return TEXT.write(expression)


def to_latex(expression: Expr) -> str:
    """LaTeX for maths mode."""
    return LATEX.write(expression)


def to_mathml(expression: Expr) -> str:
    """The content of a MathML `<math>` element, with names escaped."""
    return MATHML.write(expression)
