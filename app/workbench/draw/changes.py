"""What an edit of the drawing changes in the analysis."""

import re
from typing import Any

from mpt_core import Model, MptError
from mpt_core.expr.scan import NAME
from mpt_core.formats.redraft import redraft
from mpt_core.model.editing.shape import EMPTY
from mpt_core.model.rewrite import renamed
from mpt_explorer.workbench.analysis import Analysis, outcome
from mpt_explorer.workbench.records import Matching


def drawn_model(analysis: Analysis) -> Model:
    """The model that the drawing shows, which has no trees while there are no equations."""
    return analysis.written if analysis.equations.strip() else EMPTY


def changes_for(analysis: Analysis, after: Model) -> dict[str, Any]:
    """The fields that differ once the model is edited. What was renamed is followed."""
    before = drawn_model(analysis)
    equations = redraft(analysis.equations, after)
    # Reading them now refuses an edit that passes a limit, and spares the next reading.
    if after.trees and analysis.but(equations=equations).written.trees != after.trees:
        raise MptError("In the equations this name would read as arithmetic. Choose another.")
    new_names = _renaming(before, after)

    def followed(texts: tuple[str, ...]) -> list[str]:
        return [re.sub(NAME, lambda found: follow(found[0]), text) for text in texts]

    def follow(name: str) -> str:
        stem, bracket, condition = name.partition("[")  # b[few] follows b
        return new_names.get(name, new_names.get(stem, stem) + bracket + condition)

    setup = analysis.setup
    return {
        "equations": equations,
        "matching": _matching(analysis, before, after),
        "restrictions": followed(analysis.restrictions),
        "setup": setup.but(tests=followed(setup.tests), share=followed(setup.share)),
    }


def _renaming(before: Model, after: Model) -> dict[str, str]:
    """The old and new name, where an edit did nothing but rename a parameter."""
    old, new = set(before.parameters), set(after.parameters)
    if not len(old - new) == len(new - old) == 1:
        return {}
    new_names = {(old - new).pop(): (new - old).pop()}
    same = renamed(before, new_names).equations == after.equations
    return new_names if same else {}


def _matching(analysis: Analysis, before: Model, after: Model) -> Matching:
    """A renamed category keeps its column of the data, and a deleted one lets go of it."""
    gone = set(before.categories) - set(after.categories)
    columns = {name: c for name, c in analysis.matching.columns.items() if name not in gone}
    is_renaming = gone and [*before.equations.values()] == [*after.equations.values()]
    found = outcome(lambda: analysis.columns)[0] if is_renaming else None
    if found and found.layout == "wide" and not found.by_position:
        sources = found.sources(before)
        for old, new in zip(before.categories, after.categories, strict=True):
            if old in gone and (column := sources[old]):
                columns[new] = column
    return analysis.matching.but(columns=columns)
