"""The Data step: upload, paste or type counts, and correct the way they are read."""

from contextlib import suppress
from typing import Any

from markupsafe import Markup

from mpt_core import MptError, catalog
from mpt_core.data.match import ROLES
from mpt_core.formats.counts_csv import write_counts
from mpt_explorer.workbench import grid
from mpt_explorer.workbench.analysis import Analysis, outcome
from mpt_explorer.workbench.bench import Bench
from mpt_explorer.workbench.examples import example_analysis
from mpt_explorer.workbench.page import Page, Upload
from mpt_explorer.workbench.records import Data, GridRow, Matching

_MOST_OPTIONS = 5_000  # beyond these, a column's name is typed and not picked from a list


class DataPage(Page):
    """A new table replaces the data only once it can be read. Until then it is on trial."""

    name = "data"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._trial: tuple[Data, Matching] | None = None
        bench.param.watch(self._end_trial, "analysis")

    def _end_trial(self, change: Any) -> None:
        if (change.old.data, change.old.model_name) != (change.new.data, change.new.model_name):
            self._trial = None

    @property
    def shown(self) -> Analysis:
        """The analysis, with the table on trial if there is one."""
        if self._trial is None:
            return self.bench.analysis
        return self.bench.analysis.but(data=self._trial[0], matching=self._trial[1])

    def render(self) -> Markup:
        """The ways to give data, beside the grid or the table as it was read."""
        shown = self.shown
        model, data = shown.written, shown.data
        context: dict[str, Any] = {"shown": shown, "model": model, "on_trial": bool(self._trial)}
        context |= {"trees": grid.by_tree(model), "built_in": shown.model_name in catalog.names()}
        if not self.bench.has_read(shown, then=self._settle):
            return self.fill("data.html", part="reading.html", **context)
        counts, error = outcome(lambda: shown.counts)
        context |= {"counts": counts, "error": error}
        if data is None or data.grid:
            rows = [(row, grid.cells(row, model)) for row in self._grid]
            context |= {"rows": rows, "labels": grid.labels(self._grid)}
            return self.fill("data.html", part="grid.html", **context)
        found, _ = outcome(lambda: shown.columns)
        sources = found.sources(model) if found else {}
        return self.fill(
            "data.html",
            part="table.html",
            found=found,
            sources=sources,
            roles=ROLES,
            sheets=[table.sheet for table in outcome(lambda: shown.sheets)[0] or ()],
            listed=found and len(sources) * len(found.table.header) <= _MOST_OPTIONS,
            **context,
        )

    def on_upload(self, file: Upload) -> None:
        """Try a file."""
        self._try(Data.of(file.name, file.within()), Matching())

    def on_paste(self, fields: dict[str, str]) -> None:
        """Try cells that were copied from a spreadsheet."""
        pasted = Upload.model_construct(name="pasted table", content=fields["text"].encode())
        self._try(Data.of(pasted.name, pasted.within()), Matching())

    def on_example(self) -> None:
        """Take the example data of a built-in model."""
        data = example_analysis(self.bench.analysis.model_name).data
        assert data is not None
        self._try(data, Matching())

    def _try(self, data: Data, matching: Matching) -> None:
        before, self._trial = self._trial, (data, matching)
        if data.is_large:
            return
        try:
            _ = self.shown.sheets if data.workbook else self.shown.table
        except MptError:  # no correction could help
            self._trial = before
            raise
        self._settle()

    def _settle(self) -> None:
        with suppress(MptError):
            self.on_accept()

    def on_accept(self) -> None:
        """Take the table on trial, if it can be read."""
        if self._trial:
            (data, matching), analysis = self._trial, self.bench.analysis
            _ = self.shown.counts
            self._trial = None
            self.bench.change(
                f"take the data from “{data.name}”",
                announce=analysis.data is not None,
                data=data,
                matching=matching,
                setup=analysis.setup.but(data_set=None),
            )

    def on_discard(self) -> None:
        """Go back to the data as they were."""
        self._trial = None
        self.bench.cancel("read")

    def on_match(self, name: str, column: str) -> None:
        """Read a category, covariate or role from this column. Two categories swap theirs."""
        shown = self.shown
        columns, covariates = dict(shown.matching.columns), dict(shown.matching.covariates)
        found, _ = outcome(lambda: shown.columns)
        sources = found.sources(shown.written) if found else {}
        for other in [other for other, source in sources.items() if source == column]:
            columns[other] = sources.get(name) or ""
        columns[name] = column
        covariates.pop(name, None)
        self._correct(columns={k: v for k, v in columns.items() if v}, covariates=covariates)

    def on_constant(self, name: str, text: str) -> None:
        """Give a covariate one value for all rows."""
        others = {k: v for k, v in self.shown.matching.covariates.items() if k != name}
        self._correct(covariates=others | ({name: text} if text.strip() else {}))

    def on_person(self, column: str) -> None:
        """Tell people apart by this column, or by none."""
        self._correct(person=column)

    def on_sheet(self, sheet: str) -> None:
        """Read another sheet of the workbook."""
        self._correct(sheet=sheet or None, columns={}, person=None)

    def on_rematch(self) -> None:
        """Forget the corrections."""
        self._correct(columns={}, covariates={}, person=None)

    def _correct(self, **changes: Any) -> None:
        matching = self.shown.matching.but(**changes)
        if self._trial:
            self._try(self._trial[0], matching)
        else:
            self.bench.change("correct the columns", matching=matching)

    def on_download(self) -> None:
        """Save the counts as they were read."""
        self.bench.download("counts.csv", write_counts(self.bench.analysis.counts))

    @property
    def _grid(self) -> grid.Grid:
        data = self.bench.analysis.data
        return (data.grid if data else ()) or (GridRow(),)

    def _type(self, what: str, rows: grid.Grid, announce: bool = False) -> None:
        data = Data(name=grid.NAME, grid=tuple(rows))
        self.bench.change(what, announce=announce, data=data, matching=Matching())

    def on_type_instead(self) -> None:
        """Put an empty grid in place of the table."""
        self.on_discard()
        self._type("start an empty grid", self._grid, announce=True)

    def on_cell(self, row: int, name: str, text: str) -> None:
        """Take a typed count or covariate."""
        model = self.bench.analysis.written
        self._type(f"type {name}", grid.with_text(self._grid, model, row, name, text))

    def on_name(self, row: int, label: grid.Label, text: str) -> None:
        """Name a row's condition or person."""
        rows = [r.but(**{label: text.strip()}) if i == row else r for i, r in enumerate(self._grid)]
        self._type(f"name a {label}", rows)

    def on_add(self, label: grid.Label | None) -> None:
        """Add a row to the grid, and move to its name, or to the first that is new."""
        named = label in grid.labels(self._grid)
        rows = grid.with_row(self._grid, self.bench.analysis.written, label)
        self._type(f"add a {label or 'row'}", rows)
        self.bench.focus(f"{label}-{len(rows) - 1 if named else 0}")

    def on_remove(self, row: int) -> None:
        """Remove a row of the grid."""
        self._type("remove a row", [r for i, r in enumerate(self._grid) if i != row], announce=True)
