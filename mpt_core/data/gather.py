"""Turns a table whose columns have been matched to a model into counts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mpt_core.data import roles
from mpt_core.data.columns import Columns
from mpt_core.data.counts import Counts, Match, first_rows
from mpt_core.data.long import answered, long_counts
from mpt_core.data.reading import Reading
from mpt_core.data.tidy import without_rows
from mpt_core.data.totals import total_rows
from mpt_core.data.wide import missing_columns, wide_counts
from mpt_core.model import Model


def gather(found: Columns, model: Model, constants: Mapping[str, float]) -> Counts:
    """The counts. `constants` give the covariates that have one value in every row."""
    if found.layout == "trials":
        found = answered(found, model)
    table, by_column = found.table, found.layout in ("wide", "trees")
    if found.problem:
        raise table.error(found.problem)
    if by_column and not found.categories:
        raise missing_columns(found, model)
    if not len(table):
        raise table.error("There are no counts below the header.")
    _check_no_parameter_columns(found, model)
    reading = Reading(found, model, constants)
    values, (groups, conditions) = (wide_counts if by_column else long_counts)(reading)
    if not values.any():
        raise table.error("Every count is 0.")
    if not table.data_sets and found.layout != "trials" and (totals := total_rows(values)):
        rest = without_rows(table, np.isin(groups, totals), "a sum of other rows")
        return gather(replace(found, table=rest), model, constants)
    _check_ids(found)
    first, names = first_rows(groups), _label_names(found)
    labels = {
        names[position]: table.columns[position].texts()[first]
        for position in found.spare
        if position not in reading.withheld and roles.determines(groups, table.columns[position])
    }
    sources = {name: column for name, column in found.sources(model).items() if column}
    return Counts(
        model.categories,
        values,
        {name: column[first] for name, column in reading.covariates.items()},
        labels,
        person=None if found.person is None else names.get(found.person),
        conditions=tuple(names[position] for position in conditions),
        separate=table.data_sets,
        match=Match(found.layout, sources, tuple(reading.remarks)),
        source=table.name,
    )


def _label_names(found: Columns) -> dict[int, str]:
    """A distinct name for each column that the model does not use."""
    header = found.table.header
    return {
        i: header[i] if header[i] and header.index(header[i]) == i else f"column {i + 1}"
        for i in found.spare
    }


def _check_ids(found: Columns) -> None:
    """Rows with no id would pass for one person."""
    if found.person is not None and "" in (ids := found.table.columns[found.person]).levels:
        row = int((ids.codes == ids.levels.index("")).argmax())
        raise found.table.error(f"Every row needs its {ids.name}.", row, found.person)


def _check_no_parameter_columns(found: Columns, model: Model) -> None:
    """bmm takes guessing rates from the data. Undeclared, we would estimate them instead."""
    table = found.table
    for column in (
        table.columns[i] for i in found.spare if table.header[i] in model.free_parameters
    ):
        numbers = [table.number(level) for level in column.levels]
        if all(number is not None and 0 <= number <= 1 for number in numbers) and any(
            number % 1 for number in numbers if number
        ):
            raise table.error(
                f"{column.name} is both a parameter of the model and a column of probabilities. "
                f"If its values are known, add this line to the model: #! covariate {column.name}. "
                "To estimate it, rename the column."
            )
