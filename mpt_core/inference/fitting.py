"""Fit a model to counts."""

from typing import Any, Unpack

from mpt_core.checks import known
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.inference.analysis import analyse
from mpt_core.inference.batch import arrange
from mpt_core.inference.options import Choices, Names, Options, several
from mpt_core.inference.results import Fit, Fits
from mpt_core.model import Model
from mpt_core.progress import Progress, silent


def fit(model: Model, data: Any, *, progress: Progress = silent, **choices: Unpack[Choices]) -> Fit:
    """Fit the model to all the data by maximum likelihood.

    `data` is anything that `read_counts` takes. With five people or more, standard errors,
    intervals and tests allow for differences between them; `pool=True` gives the classic values.
    `Options` explains the other keywords. For estimates and standard errors alone, pass
    `intervals=None, bootstrap=0`.
    """
    options = _options(choices)
    counts = read_counts(data, model, conditions=several(options.across))
    batch = arrange(model, counts, (), options)
    return Fit(analyse(batch, options, progress))


def fit_each(
    model: Model,
    data: Any,
    by: Names | None = None,
    *,
    progress: Progress = silent,
    **choices: Unpack[Choices],
) -> Fits:
    """Fit the model to each person or data set, or to each value of the columns `by`.

    A person's rows are summed, except over conditions. The keywords are those of `fit`.
    """
    options = _options(choices)
    counts = read_counts(data, model, conditions=several(by) + several(options.across))
    batch = arrange(model, counts, several(by) or None, options)
    return Fits(analyse(batch, options, progress))


def _options(choices: Choices) -> Options:
    if {"by", "each"} & {*choices}:
        raise MptError("For a fit per person or group, use fit_each(model, data, by=...).")
    for name in choices:
        known("option", name, Choices.__annotations__)
    return Options(**choices)
