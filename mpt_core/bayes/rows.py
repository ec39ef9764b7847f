"""The data of a Bayesian fit: whose each row is, in which condition, with which predictors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mpt_core.arrays import Floats, Indices, sum_by
from mpt_core.bayes.options import BayesOptions
from mpt_core.checks import in_range, listed
from mpt_core.data.counts import (
    Counts,
    cell_text,
    factorize,
    first_rows,
    group_numbers,
    varies_within,
)
from mpt_core.errors import MptError
from mpt_core.inference.options import several


@dataclass(frozen=True, eq=False)
class Rows:
    """Counts, summed wherever person, condition, covariates and predictors agree."""

    counts: Floats
    covariates: Mapping[str, Floats]
    predictors: Mapping[str, Floats]
    person: Indices
    condition: Indices
    people: tuple[str, ...]
    """Empty in a fit that is not hierarchical, where all rows belong to person 0."""
    conditions: tuple[str, ...]
    """A single "" if there are none."""

    def __len__(self) -> int:
        return len(self.counts)


def arrange(data: Counts, options: BayesOptions, predictors: Sequence[str]) -> Rows:
    """The rows to fit. Those without a response are dropped."""
    if not data.values.any():
        raise MptError("The data hold no responses.")
    by = list(dict.fromkeys(map(data.column_name, several(options.by))))
    if data.person in by:
        raise MptError(f"The column {data.person} cannot name both people and conditions.")
    asked = {data.person, *predictors, *map(data.column_name, several(options.merge))}
    data = data.select(data.values.any(axis=1))
    condition, conditions = factorize(_names(data, by))
    if not options.pool:
        _refuse_to_merge(data, condition, [name for name in data.conditions if name not in asked])
    person, people = _people(data, condition, options.pool)
    if options.correlated and not people:
        raise MptError("Correlations between person effects need the data of several people.")
    numbers = {name: _numbers(data, name) for name in predictors}
    groups = group_numbers(
        [person, condition, *data.covariates.values(), *numbers.values()], len(data)
    )
    first = first_rows(groups)
    return Rows(
        sum_by(groups, data.values),
        {name: column[first] for name, column in data.covariates.items()},
        {name: column[first] for name, column in numbers.items()},
        person[first],
        condition[first],
        tuple(people),
        tuple(conditions) if len(conditions) > 1 else ("",),
    )


def _names(data: Counts, columns: Sequence[str]) -> list[str]:
    """Each row's cells in these columns, as one text."""
    texts = [list(map(cell_text, data.column(name))) for name in columns]
    for name, cells in zip(columns, texts, strict=True):
        if "" in cells:
            row = replace(data, person=None, conditions=()).row_name(cells.index(""))
            raise MptError(f"The column {name} is empty in {row}.")
    return list(map(", ".join, zip(*texts, strict=True))) or [""] * len(data)


def _people(data: Counts, condition: Indices, pool: bool) -> tuple[Indices, list[str]]:
    """Each row's person, and their names. There are none unless people can be compared."""
    if not pool:
        if data.person:
            person, names = factorize(_names(data, [data.person]))
            alike = condition
        else:
            unnamed = replace(data, conditions=())
            person, names = np.arange(len(data)), list(unnamed.row_names)
            # Unnamed rows that differ in their covariates are conditions rather than people.
            alike = group_numbers([condition, *data.covariates.values()], len(data))
        repeated = group_numbers([alike, person], len(data)).max() > alike.max()
        if repeated and np.bincount(person, data.values.sum(axis=1)).max() > 1:
            return person, names
    return np.zeros(len(data), np.intp), []


def _numbers(data: Counts, name: str) -> Floats:
    codes, cells = factorize(data.column(name))
    texts = [cell_text(cell).replace("−", "-") for cell in cells]
    commas = [text for text in texts if "," in text]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise MptError(
            f"In the predictor {name}, is {commas[0]} a fraction or a number of thousands? "
            "Write it with a decimal point, or in digits alone."
        )
    values = [
        in_range(f"For {data.row_name(row)}, the predictor {name}", text.replace(",", "."), -np.inf)
        for text, row in zip(texts, first_rows(codes).tolist(), strict=True)
    ]
    return np.array(values)[codes]


def _refuse_to_merge(data: Counts, condition: Indices, unasked: Sequence[str]) -> None:
    for name in unasked:
        column = data.labels[name]
        if varies_within(condition, column):
            word = name if name.isidentifier() else f'"{name}"'
            raise MptError(
                f"The column {name} looks like a condition ({listed(dict.fromkeys(column), 4)}), "
                "so its rows are not merged unasked. Choose one:\n"
                f"  --by {word}: parameters for each condition\n"
                + (f"  --person {word}: it names people\n" if not data.person else "")
                + f"  --predictor {word}: a slope, if it holds numbers\n"
                f"  --merge {word}: ignore the column\n"
                "  --pool: sum all rows and ignore differences between people too\n"
                f"In Python: by={name!r}, or person=, predictors=, merge= or pool=True."
            )
