"""A model is data: trees of branches, and what can be said of them without counts."""

from mpt_core.model.model import Model
from mpt_core.model.parts import Branch, Covariate, Notes, Tree
from mpt_core.model.restriction import Restriction

__all__ = ["Branch", "Covariate", "Model", "Notes", "Restriction", "Tree"]
