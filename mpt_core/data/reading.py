"""The steps that every layout of table needs on its way to counts."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpt_core.arrays import Floats, Indices
from mpt_core.checks import known
from mpt_core.data import roles
from mpt_core.data.cells import covariate_column
from mpt_core.data.columns import Columns
from mpt_core.data.counts import cell_text
from mpt_core.data.design import check_designs, describe
from mpt_core.data.names import tree_names
from mpt_core.errors import MptError
from mpt_core.model import Model


class Grouping(NamedTuple):
    """Which row of counts each row of a table belongs to, and the columns of conditions."""

    groups: Indices
    conditions: list[int]


class Reading:
    """A table being read for a model, with each row's design worked out."""

    def __init__(self, found: Columns, model: Model, constants: Mapping[str, float]) -> None:
        self.found, self.table, self.model = found, found.table, model
        self.remarks = list(self.table.remarks)
        self.withheld: set[int] = set()
        """Columns of responses that the model lacks, whose rows were emptied."""
        self.covariates = self._covariates(constants)
        self.designs = check_designs(self.table, model, self.covariates)
        sizes = [len(tree.categories) for tree in model.trees]
        self.tree_of = np.repeat(np.arange(len(sizes)), sizes)

    def _covariates(self, constants: Mapping[str, float]) -> dict[str, Floats]:
        declared, values = {c.name: c for c in self.model.covariates}, {}
        for name in constants:
            known("covariate", name, declared)
        for name, covariate in declared.items():
            if (position := self.found.covariates.get(name)) is not None:
                values[name] = covariate_column(self.table, position, covariate)
                if name in constants and (differs := values[name] != constants[name]).any():
                    message = f"This is not the {constants[name]:g} that was given for {name}."
                    raise self.table.error(message, int(differs.argmax()), position)
            elif name in constants:
                values[name] = np.full(len(self.table), covariate.checked(constants[name]))
            else:
                meaning = self.model.notes.meanings.get(name)
                example = cell_text(self.model.notes.starts.get(name, 4))
                raise self.table.error(
                    f"The model needs {name}{f' ({meaning})' if meaning else ''}. Add a column of "
                    f"that name or, if every row has the same value, give it: --covariate "
                    f"{name}={example}, or covariates={{{name!r}: {example}}} in Python."
                )
        return values

    def trees(self) -> Indices:
        """Each row's tree, from the column that names it."""
        position = self.found.roles["tree"]
        column, names = self.table.columns[position], tree_names(self.model)
        found = []
        for code, text in enumerate(column.levels):
            if len(matches := names.find(text).positions) != 1:
                row = int(np.argmax(column.codes == code))
                raise self.unknown("tree", text, self.model.tree_slices, row, position)
            found.append(min(matches))
        return np.array(found, np.intp)[column.codes]

    def unknown(
        self, kind: str, text: str, names: Collection[str], row: int, position: int
    ) -> MptError:
        """The error for a cell that is none of the names."""
        message = f"The {kind} is missing."
        try:
            known(kind, text, names)
        except MptError as error:
            message = error.message if text else message
        return self.table.error(message, row, position)

    def checked(
        self, counts: Floats, possible: NDArray[np.bool_], categories: Indices, position: int
    ) -> Floats:
        """A column's counts, with 0 for NA where the row's category is impossible."""
        if (wrong := np.where(possible, np.isnan(counts), counts > 0)).any():
            row = int(wrong.argmax())
            name = self.model.categories[categories[row]]
            message = (
                f"The count of {name} is missing. If there was no such response, write 0."
                if possible[row]
                else f"The model allows no response {name}{describe(self.covariates, row)}, "
                f"but this row has {counts[row]:,.0f}."
            )
            raise self.table.error(message, row, position)
        return np.fmax(counts, 0)

    def conditions(self, spare: Sequence[int]) -> list[int]:
        """Those of the columns that look like conditions."""
        trials = self.found.layout == "trials"
        return roles.find_conditions(self.table, spare, self.found.person, trials=trials)

    def grouping(self, kinds: Indices, names: Sequence[str]) -> Grouping:
        """Bring together the rows of one person, condition and design.

        `kinds` is the tree or category, among `names`, that each row holds. Unless rows are single
        trials, a group has each kind once.
        """
        found, table, trials = self.found, self.table, self.found.layout == "trials"
        # A column that follows from the kind, such as "correct", is no condition.
        spare = [
            i
            for i in found.spare
            if roles.is_condition(table.header[i]) or not roles.determines(kinds, table.columns[i])
        ]
        conditions = [
            i for i in self.conditions(spare) if not roles.determines(kinds, table.columns[i])
        ]
        keys = [*conditions, *found.asked, *([] if found.person is None else [found.person])]
        groups = roles.combined([table.columns[i] for i in keys], len(table))
        groups = roles.crossed(groups, self.designs.of_row)
        if trials:
            return Grouping(groups, conditions)
        further = [i for i in spare if 2 * len(table.columns[i].levels) <= len(table)]
        while (repeats := roles.crossed(groups, kinds) != np.arange(len(table))).any():
            if not further:
                row = int(repeats.argmax())
                advice = (
                    "Is a label mistyped, or the line of = signs after a data set missing?"
                    if table.data_sets
                    else "Add a column, such as id or group, that tells the two apart."
                )
                raise table.error(f"This is a second row for {names[kinds[row]]}. {advice}", row)
            groups = roles.crossed(groups, table.columns[further.pop(0)].codes)
        return Grouping(groups, conditions)
