"""A model as LaTeX, for a paper or a slide. It needs the package amsmath."""

from mpt_core.expr import Name, to_latex
from mpt_core.expr.printing import latex_text
from mpt_core.model import Model
from mpt_core.model.restriction import Restriction

_RELATIONS = {"<=": r"\leq", ">=": r"\geq"}
_LINE_FACTORS = 9  # about what fits on one line of a page


def write_latex(model: Model) -> str:
    """The equations of each tree, then the rates and the restrictions."""
    blocks = []
    for tree in model.trees:
        sums: dict[str, list[str]] = {}
        room: dict[str, int] = {}
        for branch in tree.branches:
            label, term = branch.category, to_latex(branch.probability)
            if label not in sums:
                head = rf"P(\text{{{latex_text(label)}}} \mid \text{{{latex_text(tree.name)}}})"
                sums[label], room[label] = [f"{head} &= {term}"], _LINE_FACTORS
            elif len(branch.factors) > room[label]:
                sums[label].append(rf"&\quad + {term}")
                room[label] = _LINE_FACTORS
            else:
                sums[label][-1] += f" + {term}"
            room[label] -= len(branch.factors)
        blocks.append(_aligned([line for lines in sums.values() for line in lines]))
    if model.rates:
        rates = [f"{to_latex(Name(name))} &= {to_latex(r)}" for name, r in model.rates.items()]
        blocks.append("where\n" + _aligned(rates))
    if model.restrictions:
        blocks.append("subject to\n" + _aligned(list(map(_restriction, model.restrictions))))
    return "\n".join(blocks) + "\n"


def _restriction(restriction: Restriction) -> str:
    first, *rest = map(to_latex, restriction.terms)
    relations = (_RELATIONS.get(relation, relation) for relation in restriction.relations)
    return f"{first} &" + " ".join(map(" ".join, zip(relations, rest, strict=True)))


def _aligned(lines: list[str]) -> str:
    return "\\begin{align*}\n  " + " \\\\\n  ".join(lines) + "\n\\end{align*}"
