"""Reads counts in any form, which is recognised from the content."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mpt_core.checks import known, listed
from mpt_core.data.counts import Counts
from mpt_core.data.gather import gather
from mpt_core.data.match import match_columns
from mpt_core.data.table import Table
from mpt_core.errors import MptError, Place
from mpt_core.formats.delimited import read_delimited
from mpt_core.formats.frames import table_from_object
from mpt_core.formats.mdt import looks_like_mdt, read_mdt
from mpt_core.formats.source import as_text, read_bytes
from mpt_core.formats.xlsx import is_xlsx, read_xlsx
from mpt_core.model import Model


def read_counts(
    source: Any,
    model: Model,
    *,
    covariates: Mapping[str, float] | None = None,
    columns: Mapping[str, str] | None = None,
    person: str | None = None,
    conditions: Sequence[str] = (),
) -> Counts:
    """The counts in a file, a DataFrame or a dict, matched to the model by name.

    `covariates` gives those that have no column and one value throughout. `columns` names the
    column of a category or covariate, or of "category", "tree" or "count" in long data, where it
    is not found by its own name. `person` names the column of ids, or is "group+id" if they start
    again in each group. Trials are not summed over the columns `conditions`, whatever they hold.
    """
    if not isinstance(model, Model):
        raise MptError("The data come first, and then a model from read_model or the catalog.")
    if isinstance(source, Counts):
        return _rematched(source, model, covariates, columns, person)
    if isinstance(source, str | os.PathLike):
        source = read_table(source, model)
    table = source if isinstance(source, Table) else table_from_object(source)
    return gather(match_columns(table, model, columns, person, conditions), model, covariates or {})


def read_table(path: str | os.PathLike[str], model: Model) -> Table:
    """The table in a file. `book.xlsx[Exp 2]` picks a sheet."""
    name = os.fspath(path)
    if "\n" in name:
        return parse_table(name, model)
    if with_sheet := re.fullmatch(r"(.*\.xls[xm])\[(.+)\]", name, flags=re.IGNORECASE):
        return parse_table(
            read_bytes(with_sheet[1]), model, Path(with_sheet[1]).name, with_sheet[2]
        )
    return parse_table(read_bytes(name), model, Path(name).name)


def parse_table(
    content: str | bytes, model: Model, name: str = "data", sheet: str | None = None
) -> Table:
    """The table in an uploaded file or pasted text, for `read_counts`. Errors call it `name`."""
    if isinstance(content, bytes) and is_xlsx(content):
        table = chosen_sheet(read_xlsx(content, name), model, sheet)
    elif looks_like_mdt(text := as_text(content, name), name):
        table = read_mdt(text, name, {*model.categories})
    else:
        table = read_delimited(text, name)
    if table is None:
        raise MptError("There are no data here.", Place(name))
    return table


def chosen_sheet(tables: list[Table], model: Model, sheet: str | None) -> Table | None:
    """The sheet asked for, or else the only one that holds the model's categories."""
    if sheet is not None:
        by_name = {table.sheet: table for table in tables}
        return by_name[known("sheet with data", sheet, by_name)]
    if len(tables) < 2:
        return tables[0] if tables else None
    matches = [match_columns(table, model) for table in tables]
    sizes = [len(model.categories) if "category" in m.roles else len(m.categories) for m in matches]
    best = [table for table, size in zip(tables, sizes, strict=True) if size == max(sizes)]
    if len(best) > 1 and max(sizes):
        raise MptError(
            f"The sheets {listed(table.sheet for table in best)} all hold counts. Choose one, as "
            f"in {best[0].name}[{best[0].sheet}], or save it as a file of its own.",
            Place(best[0].name),
        )
    return best[0]


def _rematched(
    counts: Counts,
    model: Model,
    covariates: Mapping[str, float] | None,
    columns: Mapping[str, str] | None,
    person: str | None,
) -> Counts:
    """Counts that were read before, perhaps for another model."""
    suits = counts.categories == model.categories and {*counts.covariates} == {
        covariate.name for covariate in model.covariates
    }
    if suits and not covariates and not columns and "+" not in (person or ""):
        return counts if person is None else counts.with_person(person)
    cells = dict(zip(counts.categories, counts.values.T, strict=True))
    table = table_from_object({**counts.labels, **counts.covariates, **cells})
    person = counts.person or "" if person is None else person
    found = match_columns(replace(table, name=counts.source or table.name), model, columns, person)
    return replace(gather(found, model, covariates or {}), separate=counts.separate)
