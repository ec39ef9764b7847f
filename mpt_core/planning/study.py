"""A study that has not been run: its model, true values and size, and the data it could give."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from mpt_core import limits
from mpt_core.arrays import Floats
from mpt_core.checks import in_range, known, listed
from mpt_core.engine import Design
from mpt_core.errors import MptError
from mpt_core.inference.options import Names, several
from mpt_core.inference.people import People
from mpt_core.inference.solved import blocks
from mpt_core.model import Model
from mpt_core.model.replicate import indexed, replicate
from mpt_core.planning.variation import Variation
from mpt_core.progress import Progress, silent

_BLOCK_NUMBERS = 1_000_000
_BLOCK_STUDIES = 1000  # inference bootstraps no more data sets than this at once


@dataclass(frozen=True, eq=False)
class Study:
    """What `simulate`, `recover` and `power` take to be true."""

    model: Model
    parameters: Mapping[str, float]
    """The true values, or their means over people. `b` serves each condition without a `b[few]`."""
    trials: float | Mapping[str, float]
    """Each person's trials in every tree, or by tree, at each setting of the covariates."""
    people: int = 1
    """In each condition."""
    covariates: Mapping[str, ArrayLike] = field(default_factory=dict)
    """A value for each covariate, or a list with one for each setting. Everyone does them all."""
    conditions: Sequence[str] = ()
    """Groups of different people, each with its own parameters."""
    share: Names = ()
    """Parameters that are fitted as one for all conditions."""
    sd: float | Mapping[str, float] = 0.0
    """The SD between people, on the probability scale, of every parameter or of those named."""

    def __post_init__(self) -> None:
        if not isinstance(self.model, Model) or not isinstance(self.parameters, Mapping):
            raise MptError("A study takes a model from read_model, and a dict of true values.")
        in_range("The number of people", self.people, 1, limits.DATA_ROWS, whole=True)
        object.__setattr__(self, "people", int(self.people))
        if self.share and not self.conditions:
            raise MptError("Parameters can be shared only between conditions.")
        _ = self.design.probabilities(self.x), self.allotted, self.variation  # refuse at once

    @cached_property
    def fitted(self) -> Model:
        """The model that is fitted to the data: one copy for each condition."""
        if not self.conditions:
            return self.model
        return replicate(self.model, self.conditions, several(self.share))

    @property
    def groups(self) -> int:
        """The number of groups of people."""
        return max(len(self.conditions), 1)

    @cached_property
    def design(self) -> Design:
        """The fitted model at each setting of the covariates."""
        values = self.model.covariate_values(self.covariates)
        lengths = {column.size for column in values.values()} - {1}
        if len(lengths) > 1 or 0 in lengths or any(v.ndim > 1 for v in values.values()):
            raise MptError(f"Give each of {listed(values)} one value, or as many as the others.")
        design = Design(self.fitted, values)
        settings = np.reshape([*design.covariates.values()], (-1, design.rows))
        if len({tuple(setting) for setting in settings.T}) < design.rows:
            raise MptError("A setting of the covariates is given twice. Raise the trials instead.")
        return design

    @cached_property
    def truth(self) -> dict[str, float]:
        """Every parameter of the fitted model."""
        model, given = self.fitted, self._in_each_condition(self.parameters)
        if missing := [name for name in model.free_parameters if name not in self._free(given)]:
            raise MptError(f"No true value was given for {listed(missing)}.")
        return {name: float(value) for name, value in model.complete(given).items()}

    @cached_property
    def x(self) -> Floats:
        """The true values of the free parameters, as a batch of one."""
        return np.array([[self.truth[name] for name in self.fitted.free_parameters]])

    @cached_property
    def tree_trials(self) -> dict[str, int]:
        """One person's trials in each tree, at each setting of the covariates."""
        trees, given = self.model.tree_slices, self.trials
        by_tree = given if isinstance(given, Mapping) else dict.fromkeys(trees, given)
        counts = {
            known("tree", str(name), trees): int(_one("The trials", count, limits.TRIALS, True))
            for name, count in by_tree.items()
        }
        if missing := [name for name in trees if name not in counts]:
            raise MptError(f"No number of trials was given for the tree {listed(missing)}.")
        if not any(counts.values()):
            raise MptError("A study needs at least one trial.")
        return {name: counts[name] for name in trees}

    @cached_property
    def allotted(self) -> Floats:
        """Everyone's trials together: one data set by settings by the fitted model's trees."""
        each = np.array([*self.tree_trials.values()], float)
        return np.tile(self.people * each, (1, self.design.rows, self.groups)).astype(float)

    @cached_property
    def total(self) -> int:
        """The number of trials in the whole study."""
        return int(self.allotted.sum())

    @cached_property
    def variation(self) -> Variation:
        """How people's parameters scatter."""
        free = self.fitted.free_parameters
        if not isinstance(self.sd, Mapping):
            sds = dict.fromkeys(free, _one("The SD", self.sd, 0.5))
            return Variation(self.fitted, self.truth, sds)
        sds = self._free(self._in_each_condition(self.sd))
        if bound := [name for name in sds if name not in free and sds[name]]:
            raise MptError(f"{bound[0]} is set by a restriction, so it has no SD of its own.")
        return Variation(self.fitted, self.truth, sds)

    def columns(self, name: str) -> list[int]:
        """Where a parameter of the model stands among those fitted, for each group."""
        fitted = self.fitted.parameters
        copies = (
            [name] * self.groups if name in fitted else map(indexed, repeat(name), self.conditions)
        )
        return [fitted.index(copy) for copy in copies]

    def draw_people(
        self, studies: int, random: np.random.Generator, progress: Progress = silent
    ) -> tuple[Floats, Floats]:
        """Each person's free parameters and counts, by study, then condition, then person."""
        own_trees = np.repeat(np.eye(self.groups), len(self.tree_trials), axis=1)[:, None]
        trials = own_trees * self.allotted / self.people
        group = np.tile(np.repeat(np.arange(self.groups), self.people), studies)
        x = np.empty((len(group), self.x.shape[1]))
        counts = np.empty((len(group), self.design.rows, len(self.fitted.categories)))
        step = max(_BLOCK_NUMBERS // self.design.width, 1)
        for start in range(0, len(group), step):
            progress(start, len(group))
            some = slice(start, start + step)
            x[some] = own = (
                self.variation.draw(len(group[some]), random) if self.variation else self.x
            )
            counts[some] = self.design.simulate(own, trials[group[some]], random)
        return x, counts

    def samples(
        self, studies: int, random: np.random.Generator
    ) -> Iterator[tuple[range, Floats, dict[int, People]]]:
        """Blocks of simulated studies: their numbers, summed counts, and people if these count.

        As in a default fit, people count wherever they are enough to tell how they differ.
        """
        everyone, rows = self.people * self.groups, self.design.rows
        numbers = everyone * rows * len(self.fitted.categories)
        if numbers > limits.SIMULATED_NUMBERS:
            raise MptError(f"A simulated study may hold {limits.SIMULATED_NUMBERS:,} counts.")
        most = min(len(blocks(_BLOCK_STUDIES, self.design)[0]), _BLOCK_NUMBERS // numbers + 1)
        for start in range(0, studies, most):
            block = range(start, min(start + most, studies))
            counts = self.draw_people(len(block), random)[1].reshape(len(block), everyone, rows, -1)
            people = {}
            if People.of(counts[0], self.design).enough:
                people = {at: People.of(each, self.design) for at, each in enumerate(counts)}
            yield block, counts.sum(axis=1), people

    def _in_each_condition(self, values: Mapping[str, float]) -> dict[str, float]:
        """The values under the fitted model's names."""
        names = self.fitted.parameters
        found: dict[str, float] = {}
        for name, value in values.items():
            number = _one(name, value, 1)
            if known("parameter", name, dict.fromkeys([*names, *self.model.parameters])) in names:
                found[name] = number
            else:
                found = {indexed(name, level): number for level in self.conditions} | found
        return found

    def _free(self, values: Mapping[str, float]) -> dict[str, float]:
        """The values, each under the name of the free parameter that it equals, if there is one."""
        model = self.fitted
        source = dict(zip(model.parameters, self.design.sources.tolist(), strict=True))
        return {
            model.free_parameters[source[name]] if source[name] >= 0 else name: value
            for name, value in values.items()
        }


def generator(seed: int) -> np.random.Generator:
    """The random numbers of a seed, after checking it."""
    in_range("The seed", seed, 0, whole=True)
    return np.random.default_rng(int(seed))


def checked_study(study: object) -> Study:
    """The study, or an error that says how to make one."""
    if not isinstance(study, Study):
        raise MptError("Describe the study first, with Study(model, parameters, trials).")
    return study


def checked_samples(samples: int, least: int) -> int:
    """The number of studies to simulate, if it is allowed."""
    most = limits.SIMULATED_STUDIES
    return int(in_range("The number of samples", samples, least, most, whole=True))


def _one(name: str, value: ArrayLike, high: float = math.inf, whole: bool = False) -> float:
    checked = in_range(name, value, 0, high, whole=whole)
    if checked.size != 1:
        raise MptError(f"{name} must be one number, not {checked.size}.")
    return float(checked.item())
