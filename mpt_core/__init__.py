"""Multinomial processing tree models: write, explore, fit, test and plan them."""

from mpt_core import catalog
from mpt_core.bayes.fit import fit_bayes
from mpt_core.catalog.by_name import read_model
from mpt_core.data.counts import Counts
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.formats.models import parse_model
from mpt_core.formats.restrictions import read_restrictions
from mpt_core.inference.fitting import fit, fit_each
from mpt_core.inference.identifiability import check
from mpt_core.inference.m3_fit import fit_m3
from mpt_core.inference.nesting import compare
from mpt_core.inference.selection import select
from mpt_core.model import Model
from mpt_core.model.replicate import replicate
from mpt_core.planning.power import power
from mpt_core.planning.recovery import recover
from mpt_core.planning.simulation import simulate
from mpt_core.planning.span_plan import plan_span
from mpt_core.planning.study import Study

__all__ = [
    "Counts",
    "Model",
    "MptError",
    "Study",
    "catalog",
    "check",
    "compare",
    "fit",
    "fit_bayes",
    "fit_each",
    "fit_m3",
    "parse_model",
    "plan_span",
    "power",
    "read_counts",
    "read_model",
    "read_restrictions",
    "recover",
    "replicate",
    "select",
    "simulate",
]
