"""Tells what the columns without counts are for: who responded, and in which condition."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mpt_core.data.counts import Indices, group_numbers
from mpt_core.data.names import loose
from mpt_core.data.table import Column, Table

_NUMBERED = r"(?:_?(?:id|nr|no|num|number|code|name|label))?"
_PERSON = re.compile(
    r"(?:id|pid|sid|uid|ppn?|ppt|vpn?|s|sub|subj|sbj|tn|teilnehmer|subjects?|participants?|person|people|case"
    rf"|proband|versuchsperson|respondent|observer|student|child|worker|user|prolific_p){_NUMBERED}"
    r"|name|code|(?:subj|participant|person|proband|teilnehmer)\w*_(?:id|nr|no|number|code)"
)
_CONDITION = re.compile(
    r".*(?:cond|group|grp|gruppe|bedingung|treatment|experiment|session|instruction).*"
    r"|exp|study|lag|load|delay|task|phase|wave|set_?size|data_?set"
)
_INCIDENTAL = re.compile(
    r"age|alter|sex|gender|geschlecht|hand(?:edness)?|education|iq|date|notes?|comments?|remarks?"
    r"|n|n_.*|.*totals?|sum|.*trials?(?:_?(?:id|nr|no|num|number|index))?|rts?|.*_rt|rt_.*"
    rf"|.*time|latency|(?:item|word|stimulus|statement|block|list|row){_NUMBERED}|index"
    r"|acc|accuracy|correct|error|score|confidence|rating|resp|response|answer|key"
    r"|prop|proportion|percent|percentage"
)
_FEW_TEXTS, _FEW_NUMBERS = 12, 6


def is_person(name: str) -> bool:
    """Whether a column of this name tells people apart."""
    return bool(_PERSON.fullmatch(loose(name)))


def is_condition(name: str) -> bool:
    """Whether a column of this name is a condition, whatever it holds."""
    return bool(_CONDITION.fullmatch(loose(name)))


def is_incidental(name: str) -> bool:
    """Whether a column of this name describes a person, one trial or the counts themselves."""
    return bool(_INCIDENTAL.fullmatch(loose(name)))


def find_person(table: Table, spare: Sequence[int], *, wide: bool) -> int | None:
    """The column that tells people apart: by its name, or else by holding many different names."""
    if named := [i for i in spare if is_person(table.columns[i].name)]:
        # "id" may number the rows, where "subject" repeats.
        varied = [i for i in named if len(table.columns[i].levels) > 1] or named
        return min(varied, key=lambda i: len(table.columns[i].levels))
    for position in spare if wide else ():
        column = table.columns[position]
        if is_condition(column.name) or is_incidental(column.name):
            continue
        many = len(column.levels) > _FEW_TEXTS and "" not in column.levels
        if many and not table.is_numeric(column):
            return position
    return None


def find_conditions(
    table: Table, spare: Sequence[int], person: int | None, *, trials: bool
) -> list[int]:
    """The columns that look like conditions. One that only repeats another is left out."""
    found: list[int] = []
    people = None if person is None else table.columns[person]
    for position in sorted(spare, key=lambda i: not is_condition(table.columns[i].name)):
        column = table.columns[position]
        if position == person or len(column.levels) < 2:
            continue
        named = is_condition(column.name)
        if not named and not _like_condition(table, column, people, trials):
            continue
        if not any(determines(table.columns[other].codes, column) for other in found):
            found.append(position)
    return sorted(found)


def determines(groups: NDArray[np.integer], column: Column) -> bool:
    """Whether the column has one value in each group of rows."""
    value = np.zeros(groups.max() + 1, column.codes.dtype)
    value[groups] = column.codes
    return bool((value[groups] == column.codes).all())


def combined(columns: Sequence[Column], rows: int) -> Indices:
    """Each row's group, numbered in order of appearance. A group agrees in every column."""
    groups = np.zeros(rows, np.intp)
    for column in columns:
        groups = crossed(groups, column.codes)
    return groups


def crossed(groups: NDArray[np.integer], codes: NDArray[np.integer]) -> Indices:
    """The groups, divided further by the codes, and numbered in order of appearance."""
    return group_numbers([groups.astype(np.intp) * (int(codes.max()) + 1) + codes], len(codes))


def _like_condition(table: Table, column: Column, people: Column | None, trials: bool) -> bool:
    sizes, numeric = np.bincount(column.codes), table.is_numeric(column)
    few = len(sizes) <= (_FEW_NUMBERS if numeric else _FEW_TEXTS)
    # With no ids, a few rows that each have a name of their own are the totals of groups.
    totals = few and people is None and sizes.max() == 1
    if is_incidental(column.name):
        age_groups = loose(column.name) in ("age", "alter") and len(sizes) <= 3 and sizes.min() > 1
        return age_groups or (totals and not numeric and not trials)
    if sizes.max() == 1:
        return totals and not (numeric and numbers_rows(column))
    if few and (not numeric or sizes.min() > 1):
        return True
    if trials:
        return False
    balanced = sizes.min() == sizes.max() > 2
    within = (
        people is not None
        and len(sizes) <= np.bincount(people.codes).max()
        and not determines(people.codes, column)
    )
    return bool(balanced or within)


def numbers_rows(column: Column) -> bool:
    """Whether a column holds R's row names, or counts 1, 2, 3."""
    rows = range(1, max(2, len(column.codes)) + 1)
    return column.levels == list(map(str, rows)) or (
        not column.name and len(column.levels) == len(column.codes)
    )
