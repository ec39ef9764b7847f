"""Multinomial processing tree models: write, explore, fit, test and plan them."""

from mpt_core import catalog
from mpt_core.bayes.fit import fit_bayes
from mpt_core.data.counts import Counts
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.formats.models import parse_model, read_model
from mpt_core.formats.restrictions import read_restrictions
from mpt_core.inference.fitting import fit, fit_each
from mpt_core.inference.identifiability import check
from mpt_core.inference.nesting import compare
from mpt_core.model import Model
from mpt_core.model.replicate import replicate

__all__ = [
    "Counts",
    "Model",
    "MptError",
    "catalog",
    "check",
    "compare",
    "fit",
    "fit_bayes",
    "fit_each",
    "parse_model",
    "read_counts",
    "read_model",
    "read_restrictions",
    "replicate",
]
