"""Rows of counts arranged as the data sets to fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mpt_core.arrays import Floats, Indices, sum_by
from mpt_core.checks import listed
from mpt_core.data.conditions import over_conditions
from mpt_core.data.counts import Counts, cell_text, first_rows, group_numbers, varies_within
from mpt_core.engine import Design
from mpt_core.errors import MptError
from mpt_core.inference.options import Options, several
from mpt_core.inference.people import People
from mpt_core.model import Model


@dataclass(frozen=True, eq=False)
class Batch:
    """Data sets for one model, each summed over the rows whose covariates agree."""

    design: Design
    counts: Floats
    """Data sets by design rows by categories."""
    labels: Sequence[str]
    people: Mapping[int, People]
    """The people behind each data set that has more than one."""
    data: Counts
    """The rows as they were read."""
    absences: Sequence[str] = ()
    """Sentences on people who have no trials in a tree."""
    conditions: Sequence[str] = ()
    """The condition of each data set, where people are fitted apart and have one."""

    @property
    def model(self) -> Model:
        """The model, with any conditions."""
        return self.design.model


def arrange(model: Model, data: Counts, by: Sequence[str] | None, options: Options) -> Batch:
    """One data set per combination of the columns `by`, or per person if that is None."""
    if not data.values.any():
        raise MptError("The data hold no responses.")
    across = [data.column_name(name) for name in several(options.across)]
    merged = {data.column_name(name) for name in several(options.merge)}
    unasked = [name for name in data.conditions if name not in {*across, *merged}]
    keys = [*several(data.person), *unasked] if by is None else list(map(data.column_name, by))
    if clash := set(keys) & set(across):
        raise MptError(f"The column {clash.pop()} cannot both split the fits and run across them.")
    if by is not None and not options.pool:
        _refuse_to_merge(data, data.groups(*keys), unasked)
    counts = data
    if across:
        if by is None and data.person is None:
            raise MptError("To fit each person across conditions, the data need a column of ids.")
        apart = replace(data, conditions=tuple(key for key in keys if key != data.person))
        model, counts = over_conditions(model, apart, across[0], several(options.share))
    by_row = by is None and (counts.separate or counts.person is None)
    sets = np.arange(len(counts)) if by_row else counts.groups(*keys)
    labels = [""] if by == () else _labels(counts.select(first_rows(sets)), keys)
    covariates, summed, slots = sum_sets(counts, sets)
    design = Design(model, covariates)
    if by is None:
        groups = counts.groups(*unasked)
        names = np.array(_labels(counts.select(first_rows(groups)), unasked), object)
        named = names[groups[first_rows(sets)]].tolist() if unasked else []
        return Batch(design, summed, labels, {}, data, conditions=named)
    people = _people(design, counts, sets, slots)
    return Batch(design, summed, labels, people, data, () if across else absences(model, data))


def _labels(rows: Counts, keys: Sequence[str]) -> tuple[str, ...]:
    return replace(
        rows,
        labels={name: np.array([*map(cell_text, rows.column(name))], object) for name in keys},
        person=rows.person if rows.person in keys else None,
        conditions=tuple(name for name in keys if name != rows.person),
    ).row_names


def _refuse_to_merge(data: Counts, sets: Indices, conditions: Sequence[str]) -> None:
    for name in conditions:
        column = data.labels[name]
        if not varies_within(sets, column):
            continue
        if data.separate:
            raise MptError(
                f"The file holds {len(data):,} data sets. Fit each on its own with mpt.fit_each, "
                "or sum them with pool=True."
            )
        word = name if name.isidentifier() else f'"{name}"'
        raise MptError(
            f"The column {name} looks like a condition ({listed(dict.fromkeys(column), 4)}), so "
            "its rows are not summed unasked. Choose one:\n"
            f"  --by {word}: a fit for each condition\n"
            f"  --across {word}: one fit with parameters for each, to test differences\n"
            f"  --merge {word}: ignore the column\n"
            "  --pool: sum all rows and ignore differences between people too\n"
            f"In Python: fit_each(..., by={name!r}), or across=, merge= or pool=True."
        )


def sum_sets(data: Counts, sets: Indices) -> tuple[dict[str, Floats], Floats, Indices]:
    """The covariates and counts of each data set's design rows, and each row's design row."""
    designs = data.groups(*data.covariates)
    total, kinds = int(sets.max()) + 1, int(designs.max()) + 1
    pairs, pair = np.unique(sets * kinds + designs, return_inverse=True)
    owners = pairs // kinds
    places = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    rows = int(places.max()) + 1
    if rows == kinds:
        slots, source = designs, first_rows(designs)
    else:  # each data set has its own design rows, padded with copies of its first
        slots, source = places[pair], np.repeat(first_rows(sets)[:, None], rows, axis=1)
        source[sets, slots] = np.arange(len(data))
    counts = np.zeros((total, rows, len(data.categories)))
    np.add.at(counts, (sets, slots), data.values)
    return {name: column[source] for name, column in data.covariates.items()}, counts, slots


def _people(design: Design, data: Counts, sets: Indices, slots: Indices) -> dict[int, People]:
    found, rows, trees = {}, design.rows, design.tree_of
    everyone = _person_numbers(data)
    answered = np.flatnonzero(data.values.any(axis=1))
    answered = answered[np.argsort(sets[answered], kind="stable")]
    for members in np.split(answered, np.flatnonzero(np.diff(sets[answered])) + 1):
        person = group_numbers([everyone[members]], len(members))
        if person.any():
            entries, entry = np.unique(person * rows + slots[members], return_inverse=True)
            counts = sum_by(entry, data.values[members])
            found[int(sets[members[0]])] = People(
                counts, entries // rows, entries % rows, rows, trees, bool(data.person)
            )
    return found


def _person_numbers(data: Counts) -> Indices:
    """Each row's person. Without a column of ids, each row is one."""
    return data.groups(data.person) if data.person else np.arange(len(data))


def absences(model: Model, data: Counts) -> tuple[str, ...]:
    """A sentence for each tree in which some people have no trials."""
    if len(data) == 1:
        return ()
    everyone = _person_numbers(data)
    first, sentences = first_rows(everyone), []
    for tree, columns in model.tree_slices.items():
        absent = first[np.bincount(everyone, data.values[:, columns].sum(axis=1)) == 0]
        if 0 < len(absent) < len(first):
            names = listed(map(data.row_name, absent.tolist()), 5)
            sentences.append(f"There are no trials in the tree {tree} for {names}.")
    return tuple(sentences)
