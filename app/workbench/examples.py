"""Analyses that are ready to fit."""

from mpt_core import catalog
from mpt_explorer.workbench.analysis import Analysis
from mpt_explorer.workbench.records import Data


def example_analysis(name: str) -> Analysis:
    """A built-in model with its suggested restrictions and its example data."""
    example = catalog.example(name)
    return Analysis(
        model_name=name,
        equations=catalog.text(name),
        restrictions=catalog.model(name).notes.suggestions,
        data=Data(name=f"{name}.csv", note=example.note, text=example.csv),
    )
