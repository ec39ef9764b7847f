"""Tells what the columns without counts are for: who responded, and in which condition."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mpt_core.arrays import Indices
from mpt_core.data.counts import group_numbers
from mpt_core.data.names import loose
from mpt_core.data.table import Column, Table, is_missing

_NUMBERED = r"(?:_?(?:id|nr|no|num|number|code|name|label))?"
_PERSON = re.compile(
    r"(?:id|pid|sid|uid|ppn?|ppt|vpn?|ss?|sub|subj|sbj|tn|teilnehmer|subjects?|participants?"
    r"|person|people|case|patient|infant|animal|rat"
    rf"|proband|versuchsperson|respondent|observer|student|child|worker|user|prolific_p){_NUMBERED}"
    r"|name|code|(?:subj|participant|person|proband|teilnehmer)\w*_(?:idx?|index|nr|no|number|code)"
)
_CONDITION = re.compile(
    r".*(?:cond|group|grp|gruppe|bedingung|treatment|experiment|session|instruction).*"
    r"|exp|study|lag|load|delay|task|phase|wave|set_?size|data_?set|(?:ex|in)clu(?:ded?|sion)|outlier|practice"
)
_INCIDENTAL = re.compile(
    r"age|alter|sex|gender|geschlecht|hand(?:edness)?|education|iq|date|notes?|comments?|remarks?"
    r"|n|n_.*|.*totals?|sum|.*trials?(?:_?(?:id|nr|no|num|number|index))?|rts?|.*_rt|rt_.*"
    rf"|.*time|latency|(?:item|word|stimulus|statement|block|list|row){_NUMBERED}|index"
    r"|acc|accuracy|correct|error|score|confidence|rating|resp|response|answer|key"
    r"|prop|proportion|percent|percentage"
)
_BETWEEN = re.compile(r".*(?:group|grp|gruppe).*|age|alter|exp|experiment|study")
_SEX = re.compile(r"sex|gender|geschlecht")
_TRIAL = re.compile(rf"(?:trial|item|word|stimulus){_NUMBERED}")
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


def is_trial(name: str) -> bool:
    """Whether a column of this name tells one trial from another."""
    return bool(_TRIAL.fullmatch(loose(name)))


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


def find_restarts(table: Table, spare: Sequence[int], person: int, *, guess: bool) -> list[int]:
    """The conditions in which the ids start again, so that one id stands for several people.

    A sex that changes with them shows it. With `guess`, so does a name such as group.
    """
    ids, columns = table.columns[person], table.columns
    if len(ids.levels) == len(table):
        return []
    sexes = [columns[i] for i in spare if _SEX.fullmatch(loose(columns[i].name))]
    mixed = [sex for sex in sexes if _changes_for_some(ids, sex)]
    between = [i for i in spare if guess and _BETWEEN.fullmatch(loose(columns[i].name))]
    return [
        i
        for i in find_conditions(table, spare if mixed else between, person, trials=True)
        if not determines(ids.codes, columns[i])
        and (
            i in between
            or any(determines(crossed(ids.codes, columns[i].codes), sex) for sex in mixed)
        )
    ]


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


def _changes_for_some(ids: Column, sex: Column) -> bool:
    """One change may be a slip of the pen. A change for everyone is the sex of the stimuli."""
    known = ~np.array([is_missing(level) for level in sex.levels])[sex.codes]
    pairs = np.unique(ids.codes[known].astype(np.intp) * len(sex.levels) + sex.codes[known])
    return bool(1 < (np.bincount(pairs // len(sex.levels)) > 1).sum() < len(ids.levels))


def _like_condition(table: Table, column: Column, people: Column | None, trials: bool) -> bool:
    sizes, numeric = np.bincount(column.codes), table.is_numeric(column)
    few = len(sizes) <= (_FEW_NUMBERS if numeric else _FEW_TEXTS)
    # With no ids, a few rows that each have a name of their own are the totals of groups.
    totals = few and people is None and sizes.max() == 1
    if is_incidental(column.name):
        name = loose(column.name)
        worded = name in ("block", "list") and not any(map(str.isdigit, "".join(column.levels)))
        levels = (
            (worded or name in ("age", "alter", "time")) and len(sizes) <= 3 and sizes.min() > 1
        )
        return bool(levels) or (totals and not numeric and not trials)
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
    if len(column.levels) < len(column.codes):
        return False
    rows = range(1, max(2, len(column.codes)) + 1)
    return not column.name or column.texts().tolist() == list(map(str, rows))
