"""The whole of a visitor's work as one immutable value, which is saved, kept and undone."""

import base64
import json
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from mpt_core import Counts, Model, MptError, parse_model, read_counts
from mpt_core.data.columns import Columns
from mpt_core.data.match import match_columns
from mpt_core.data.table import Table
from mpt_core.formats.data_files import parse_table
from mpt_core.formats.source import as_text
from mpt_core.formats.xlsx import is_xlsx
from mpt_core.inference.options import Intervals, Resample

FORMAT, VERSION = "mpt-explorer analysis", 1
T = TypeVar("T")


def explained(error: ValidationError) -> str:
    """The first thing that pydantic found wrong, as a sentence."""
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"] if isinstance(part, str))[:80]
    return f"{place + ': ' if place else ''}{first['msg']}."


class Record(BaseModel):
    """Saved fields, checked by their annotations."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=()
    )

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        try:
            return type(self)(**fields | changes)
        except ValidationError as error:
            raise MptError(explained(error)) from None


class Data(Record):
    """A table as it was given. It is read anew for each model."""

    name: str = "data"
    note: str = ""
    """Where an example's counts come from."""
    text: str = ""
    workbook: str = ""
    """An xlsx file in base 64, in place of the text."""

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        """The data in an uploaded file."""
        if is_xlsx(content):
            return cls(name=name, workbook=base64.b64encode(content).decode())
        return cls(name=name, text=as_text(content, name))

    @property
    def content(self) -> str | bytes:
        """What the readers take."""
        try:
            return base64.b64decode(self.workbook) if self.workbook else self.text
        except ValueError:
            raise MptError(f"The saved copy of {self.name} is damaged.") from None


class Matching(Record):
    """Corrections to the way that a table is read: the keywords of `read_counts`."""

    sheet: str | None = None
    columns: dict[str, str] = {}
    covariates: dict[str, float] = {}
    person: str | None = None


class Setup(Record):
    """The choices of a fit. `fit_call` turns them into arguments."""

    rows: Literal["together", "pooled", "each"] = "together"
    by: tuple[str, ...] = ()
    """Columns whose values are fitted apart."""
    across: str | None = None
    merge: tuple[str, ...] = ()
    share: tuple[str, ...] = ()
    data_set: int | None = None
    """The only one of a file's data sets to fit, counted from 1."""
    tests: tuple[str, ...] = ()
    intervals: Intervals | None = "auto"
    level: float = 0.95
    bootstrap: int | None = None
    resample: Resample | None = None
    fia: bool = False
    seed: int = 0


def _derived(*fields: str) -> Callable[[Callable[["Analysis"], T]], Callable[["Analysis"], T]]:
    """Remember a property's outcome, also in later copies, until one of these fields changes."""

    def decorate(compute: Callable[["Analysis"], T]) -> Callable[["Analysis"], T]:
        @wraps(compute)
        def remembered(self: "Analysis") -> T:
            inputs = [getattr(self, name) for name in fields]
            before, outcome = self.memory.get(compute.__name__, (None, None))
            if before != inputs:
                try:
                    outcome = compute(self)
                except MptError as error:
                    outcome = error
                self.memory[compute.__name__] = inputs, outcome
            if isinstance(outcome, MptError):
                raise MptError(outcome.message, outcome.place)
            found: T = outcome
            return found

        return remembered

    return decorate


class Analysis(Record):
    """What the visitor gave. The properties raise `MptError` while it is incomplete or wrong."""

    model_name: str = "model"
    equations: str = ""
    restrictions: tuple[str, ...] = ()
    data: Data | None = None
    matching: Matching = Matching()
    setup: Setup = Setup()
    pages: dict[str, dict[str, JsonValue]] = {}
    """Each page's own saved fields."""

    @cached_property
    def memory(self) -> dict[str, tuple[Any, Any]]:
        """The latest inputs and outcome of each derived property."""
        return {}

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed, which need not read the rest again."""
        changed = super().but(**changes)
        vars(changed)["memory"] = self.memory
        return changed

    @property
    @_derived("equations", "model_name")
    def written(self) -> Model:
        """The model of the equations alone."""
        if not self.equations.strip():
            raise MptError("There is no model yet. Choose one under Model, or draw one.")
        return parse_model(self.equations, self.model_name)

    @property
    @_derived("equations", "model_name", "restrictions")
    def model(self) -> Model:
        """The model with its restrictions, but for those that name conditions."""
        return self.written.restrict(
            *(text for text in self.restrictions if not self.names_condition(text))
        )

    def names_condition(self, restriction: str) -> bool:
        """Whether a restriction speaks of conditions that the equations do not have: `b[few]`."""
        return "[" in restriction and not any("[" in name for name in self.written.parameters)

    @property
    @_derived("equations", "data", "sheet")
    def table(self) -> Table:
        """The cells of the data."""
        model = self.written
        if self.data is None:
            raise MptError("There are no data yet. Add some under Data.")
        return parse_table(self.data.content, model, self.data.name, self.sheet)

    @property
    def sheet(self) -> str | None:
        """The sheet of a workbook that was asked for."""
        return self.matching.sheet

    @property
    @_derived("equations", "data", "matching")
    def columns(self) -> Columns:
        """Which columns were found for what; perhaps not all that are needed."""
        return match_columns(self.table, self.written, self.matching.columns, self.matching.person)

    @property
    @_derived("equations", "data", "matching")
    def counts(self) -> Counts:
        """The data, matched to the model."""
        return read_counts(self.table, self.written, **self.matching.model_dump(exclude={"sheet"}))

    def to_json(self) -> str:
        """The saved file."""
        fields = {"format": FORMAT, "version": VERSION, **self.model_dump(mode="json")}
        return json.dumps(fields, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "This file") -> Self:
        """The analysis in a saved file."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
            raise MptError(f"{name} is no saved analysis, or it is damaged.")
        if (version := fields.pop("version", None)) != VERSION:
            raise MptError(
                f"{name} has format version {str(version)[:20]}, and this program reads version "
                f"{VERSION}. A newer mpt-explorer may open it."
            )
        try:
            return cls.model_validate_json(json.dumps(fields))
        except ValidationError as error:
            raise MptError(f"{name} is damaged. {explained(error)}") from None
