"""What an edit of the drawing changes in the analysis."""

import re
from typing import Any

from mpt_core import Model, MptError
from mpt_core.expr.scan import NAME
from mpt_core.formats.redraft import redraft
from mpt_core.model.rewrite import renamed
from mpt_explorer.workbench.analysis import Analysis


def changes_for(analysis: Analysis, before: Model, after: Model) -> dict[str, Any]:
    """The fields that differ once the model is edited. A renamed parameter is followed."""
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
