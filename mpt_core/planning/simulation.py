"""Simulated data sets, in a form that can be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mpt_core import limits
from mpt_core.arrays import Floats
from mpt_core.checks import in_range
from mpt_core.data.counts import Counts, Texts
from mpt_core.errors import MptError
from mpt_core.formats.counts_csv import write_counts
from mpt_core.planning.study import Study, checked_study, generator
from mpt_core.planning.wording import studies
from mpt_core.progress import Progress, silent
from mpt_core.report import Report, Result, Table

SET, PERSON, CONDITION = "data_set", "id", "condition"


@dataclass(frozen=True, repr=False, eq=False)
class Simulated(Result):
    """Simulated counts, with a row for each person at each setting of the covariates."""

    study: Study
    sets: int
    seed: int
    counts: Counts
    parameters: Mapping[str, Floats]
    """The true values of each person, in the order of their ids."""

    def to_csv(self) -> str:
        """The counts as a data file. Every row says that it is simulated."""
        return write_counts(self.counts)

    def table(self, title: str | None = None) -> Table:
        """The counts, or the report's table with this title."""
        return studies.counts_table(self.counts) if title is None else super().table(title)

    def report(self) -> Report:
        """What was simulated, and its first rows."""
        return studies.simulated_report(self)

    def summary(self) -> dict[str, Any]:
        """The study, and the counts by column."""
        counts = self.counts
        responses = dict(zip(counts.categories, counts.values.T.astype(int), strict=True))
        return {
            "simulated": True,
            "study": studies.summary(self.study),
            "seed": self.seed,
            "data": {**counts.labels, **counts.covariates, **responses},
        }


def simulate(
    study: Study, *, sets: int = 1, seed: int = 0, progress: Progress = silent
) -> Simulated:
    """Simulate the study `sets` times. The same seed gives the same data."""
    sets = int(in_range("The number of data sets", sets, 1, whole=True))
    model, settings, random = checked_study(study).model, study.design.rows, generator(seed)
    everyone = sets * study.groups * study.people
    rows, width = everyone * settings, len(study.fitted.categories)
    if rows > limits.DATA_ROWS or rows * width > limits.SIMULATED_NUMBERS:
        raise MptError(
            f"That would be {rows:,} rows of {width:,} counts. Simulated data may hold "
            f"{limits.DATA_ROWS:,} rows and {limits.SIMULATED_NUMBERS:,} counts."
        )
    x, drawn = study.draw_people(sets, random, progress)
    person = np.repeat(np.arange(everyone), settings)
    group = np.arange(everyone) // study.people % study.groups
    names = [f"simulated {number + 1}" for number in range(sets)] if sets > 1 else ["simulated"]
    labels: dict[str, Texts] = {
        SET: np.repeat(np.array(names, object), rows // sets),
        PERSON: (person + 1).astype(str).astype(object),
    }
    if study.conditions:
        labels[CONDITION] = np.array([*map(str, study.conditions)], object)[group[person]]
    if taken := labels.keys() & {*model.categories, *study.design.covariates}:
        raise MptError(f"Simulated data need the column {taken.pop()}: rename it in the model.")
    counts = Counts(
        model.categories,
        drawn.reshape(rows, study.groups, -1).sum(axis=1),  # other conditions' trees are empty
        {name: np.tile(values[0], everyone) for name, values in study.design.covariates.items()},
        labels,
        person=PERSON,
        conditions=(SET,) * (sets > 1) + (CONDITION,) * bool(study.conditions),
        source="simulated data",
    )
    every = study.design.parameters(x)
    own = {
        name: every[np.arange(everyone), np.array(study.columns(name))[group]]
        for name in model.parameters
    }
    return Simulated(study, sets, int(seed), counts, own)
