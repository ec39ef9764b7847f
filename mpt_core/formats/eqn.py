"""EQN files, as MBT, GPT, multiTree and TreeBUGS read them: `tree category equation`."""

import re
from collections.abc import Sequence

from mpt_core.errors import MptError
from mpt_core.formats.assemble import Equation, assemble, expand_all
from mpt_core.formats.directives import Directives
from mpt_core.formats.source import Line
from mpt_core.model import Model

_ROW = re.compile(r"\s*(\S+)\s+(\S+)\s+(\S.*)")


def read_eqn(lines: Sequence[Line]) -> Model:
    """The model in the lines of an EQN file."""
    directives = Directives(lines)
    rows = [line for line in lines if line.code]
    if rows[0].code.strip().isdecimal():
        rows = rows[1:]
    labels, equations = [], []
    for row in rows:
        if not (match := _ROW.fullmatch(row.code)):
            raise MptError("Expected a tree, a category and an equation.", row.place)
        labels.append((match[1], match[2]))
        equations.append(Equation(match[3], row.place.shifted(match.start(3))))
    places = [equation.place for equation in equations]
    return assemble(labels, expand_all(equations, directives), places, directives)
