"""Works out a table's layout, and which of its columns hold what a model needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from mpt_core.checks import known
from mpt_core.data import roles
from mpt_core.data.names import Names, category_names, loose, tree_names
from mpt_core.data.table import Column, Table
from mpt_core.data.tidy import without_asides
from mpt_core.model import Model

ROLES = ("category", "tree", "count")
"""What a column may be for where a row does not hold every category."""

_CATEGORY = re.compile(r"(?:resp(?:onse)?_?)?(?:cat|category|categories|kategorie)(?:_label)?")
_RESPONSE = re.compile(r"resp|responses?|answer|antwort|outcome|choice|label")
_TREE = re.compile(r"trees?(?:_?(?:id|name|label))?|baum")
_COUNT = re.compile(r"counts?|freqs?|frequency|frequencies|observed|anzahl|häufigkeit")
_UNNAMED = re.compile(r"(?:|v|x|var|col|column|unnamed)_?[0-9]*")


@dataclass
class Columns:
    """The columns of `table` that were found for a model, by position."""

    table: Table
    """The rows of data. Where the file has no header, its columns are "column 1" and so on."""
    layout: str = "wide"
    """As in `Match.layout`."""
    categories: dict[int, int] = field(default_factory=dict)
    """From a category's position in the model to its column, in the first two layouts."""
    covariates: dict[str, int] = field(default_factory=dict)
    roles: dict[str, int] = field(default_factory=dict)
    person: int | None = None
    by_position: bool = False
    problem: str = ""
    """Why the match is ambiguous, if it is."""

    @property
    def spare(self) -> list[int]:
        """The columns that the model does not use and that hold anything."""
        used = {*self.categories.values(), *self.covariates.values(), *self.roles.values()}
        return [i for i, c in enumerate(self.table.columns) if i not in used and c.levels != [""]]

    def sources(self, model: Model) -> dict[str, str | None]:
        """The name of the column for each category or role, and each covariate; None if missing."""
        found: dict[str, int | None] = {}
        if self.layout in ("wide", "trees"):
            found = {name: self.categories.get(i) for i, name in enumerate(model.categories)}
        found |= self.roles | {c.name: self.covariates.get(c.name) for c in model.covariates}
        return {name: None if i is None else self.table.header[i] for name, i in found.items()}


def match_columns(
    table: Table, model: Model, columns: Mapping[str, str] | None = None, person: str | None = None
) -> Columns:
    """The best match of a table to a model, which may be incomplete.

    `columns` corrects it, with the column for a category, a covariate or one of `ROLES`. `person`
    is the column of ids, or "" if there is none.
    """
    if table.data_sets:
        return Columns(table, "mdt", roles={"category": 1, "count": 2})
    if table.header_line and _header_is_data(table, model):
        table = table.without_header()
    found, names = Columns(without_asides(table)), category_names(model)
    _apply_corrections(found, model, columns or {})
    _match_covariates(found, model)
    if "category" not in found.roles:
        _match_headers(found, model, names)
    complete = len(found.categories) == len(model.categories)
    if not complete and not found.problem and _find_category(found, names):
        found.categories.clear()
        _find_tree(found, model)
        _find_count(found, model)
        found.layout = "long" if "count" in found.roles else "trials"
    elif not complete or any(_TREE.fullmatch(loose(name)) for name in table.header):
        _match_by_tree(found, model, names)
    if found.layout == "wide" and not found.categories:
        _match_by_position(found, model)
    if person is None:
        found.person = roles.find_person(found.table, found.spare, wide=found.layout == "wide")
    elif person:
        found.person = _position(found.table, person)
    return found


def _header_is_data(table: Table, model: Model) -> bool:
    names = category_names(model)
    matched = {position for name in table.header for position in names.find(name).positions}
    numbers = [name for name in table.header if name and table.number(name) is not None]
    if len(table) and len(matched) == len(model.categories):
        return False
    if any(not names.find(name).positions for name in numbers):
        words = (name for name in table.header if name not in numbers)
        return len({p for name in words for p in names.find(name).positions}) < 2 or any(
            _holds_labels(column, names) for column in table.columns
        )
    return len(numbers) == len(table.header) or any(
        names.find(column.name).positions and _holds_labels(column, names)
        for column in table.columns
    )


def _position(table: Table, name: str) -> int:
    found = Names(table.header).find(name).positions
    return (
        min(found) if len(found) == 1 else table.header.index(known("column", name, table.header))
    )


def _apply_corrections(found: Columns, model: Model, columns: Mapping[str, str]) -> None:
    covariates = [covariate.name for covariate in model.covariates]
    for name, column in columns.items():
        known("category or covariate", name, [*model.categories, *covariates, *ROLES])
        position = _position(found.table, column)
        if name in model.categories:
            found.categories[model.categories.index(name)] = position
        else:
            (found.covariates if name in covariates else found.roles)[name] = position
    if len(set(found.categories.values())) < len(found.categories):
        found.problem = "One column cannot hold the counts of two categories."


def _match_covariates(found: Columns, model: Model) -> None:
    header = Names(found.table.header)
    for name in (c.name for c in model.covariates if c.name not in found.covariates):
        positions, looseness = header.find(name)
        if len(positions) > 1:
            found.problem = f"Several columns are named {name}."
        elif positions and not (looseness and len(name) == 1):  # N is rarely n
            found.covariates[name] = min(positions)


def _match_headers(found: Columns, model: Model, names: Names) -> None:
    """Give each category the column whose name is closest to its own."""
    taken = {*found.categories.values(), *found.covariates.values(), *found.roles.values()}
    matches = [(names.find(name), i) for i, name in enumerate(found.table.header) if i not in taken]
    closeness = dict.fromkeys(found.categories, -1)
    for (positions, looseness), column in sorted(matches, key=lambda match: match[0].looseness):
        if len(positions) != 1 or _holds_labels(found.table.columns[column], names):
            continue
        if (category := min(positions)) not in closeness:
            found.categories[category], closeness[category] = column, looseness
        elif closeness[category] == looseness:
            both = f"{found.categories[category] + 1} and {column + 1}"
            found.problem = f"Columns {both} are both named {model.categories[category]}."


def _known_levels(column: Column, names: Names) -> int:
    """How many of the column's texts are among the names, where most of them are."""
    texts = [level for level in column.levels[:5000] if level]
    count = sum(bool(names.find(text).positions) for text in texts)
    return count if 2 * count >= len(texts) else 0


def _holds_labels(column: Column, names: Names) -> bool:
    words = [level for level in column.levels[:5000] if not level.isdecimal()]
    return _known_levels(column._replace(levels=words), names) > (len(column.levels) > 1)


def _find_category(found: Columns, names: Names) -> bool:
    """Look for a column of category labels, by its name and then by what it holds."""
    if "category" in found.roles:
        return True
    table, ranks = found.table, {}
    for position, column in enumerate(table.columns):
        name = loose(column.name)
        named = 2 if _CATEGORY.fullmatch(name) else bool(_RESPONSE.fullmatch(name))
        known_levels = _known_levels(column, names)
        if known_levels and (named or _holds_labels(column, names)) and not _TREE.fullmatch(name):
            ranks[position] = (named > 0, known_levels, named)
    best = [position for position, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        found.problem = (
            f"Both {table.header[best[0]]} and {table.header[best[1]]} hold the model's category "
            "labels. Name the column of responses category."
        )
    found.roles |= {"category": best[0]} if best else {}
    return bool(best)


def _find_tree(found: Columns, model: Model) -> None:
    names = tree_names(model)
    for position in found.spare if "tree" not in found.roles else ():
        column = found.table.columns[position]
        count = _known_levels(column, names)
        if count and _TREE.fullmatch(loose(column.name)):
            found.roles["tree"] = position
            return
        if count >= len(model.trees) > 1 and not found.table.is_numeric(column):
            found.roles.setdefault("tree", position)


def _find_count(found: Columns, model: Model) -> None:
    """Look for a column of counts: by its name, or as the one that a row per category leaves."""
    table = found.table
    named = [i for i in found.spare if _COUNT.fullmatch(loose(table.header[i]))]
    if "count" in found.roles or not len(table):
        return
    kinds = [table.columns[i] for i in found.roles.values()]
    numeric = [i for i in found.spare if table.is_numeric(table.columns[i])]
    whole = [
        i for i in numeric if not any(re.search(r"\.\d*[1-9]", t) for t in table.columns[i].levels)
    ]
    possible = [
        i for i in whole if not (roles.is_person(n := table.header[i]) or roles.is_condition(n))
    ]
    possible.sort(key=lambda i: loose(table.header[i]) in ("n", "y", "value", "obs"))
    if not named and possible:
        rest = [i for i in found.spare if i != possible[-1] and (i in whole or i not in numeric)]
        keys = [table.columns[i] for i in (*rest, *found.covariates.values())]
        if max((len(key.levels) for key in keys), default=0) <= len(table) / 2:
            groups = roles.combined(keys, len(table)).max() + 1
            once_each = roles.combined([*keys, *kinds], len(table)).max() + 1 == len(table)
            few_trials = len(table) < 2 * groups
            named = possible[-1:] if once_each and not few_trials else []
    found.roles |= {"count": named[0]} if named else {}


def _match_by_tree(found: Columns, model: Model, names: Names) -> None:
    """Take a row for one tree's counts, under labels that the trees may share."""
    _find_tree(found, model)
    if "tree" in found.roles and len(model.trees) > 1:
        found.layout = "trees"
        for column in found.spare:
            for category in names.find(found.table.header[column]).positions:
                found.categories.setdefault(category, column)


def _match_by_position(found: Columns, model: Model) -> None:
    """Take the numeric columns in order, for categories that are only numbered or listed."""
    table, labels = found.table, [label for _, label in model.category_names]
    named = [name for name in table.header if roles.is_person(name) or roles.is_condition(name)]
    columns = [i for i in found.spare if table.header[i] not in named]
    columns = [
        i for i in columns if any(table.number(t) is not None for t in table.columns[i].levels)
    ]
    if len(columns) == len(labels) + 1 and _numbers_rows(table.columns[columns[0]]):
        columns = columns[1:]
    if len(columns) != len(labels):
        return
    if sorted(labels) == sorted(map(str, range(1, len(labels) + 1))):
        found.categories = {i: columns[int(label) - 1] for i, label in enumerate(labels)}
    elif model.notes.in_data_order and all(
        _UNNAMED.fullmatch(loose(table.header[i])) for i in columns
    ):
        found.categories = dict(enumerate(columns))
    found.by_position = bool(found.categories)


def _numbers_rows(column: Column) -> bool:
    return not column.name or column.levels == [
        str(n + 1) for n in range(max(2, len(column.codes)))
    ]
