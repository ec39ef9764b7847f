"""A report, and the base class that gives every result its printouts and exports."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mpt_core.checks import known
from mpt_core.report import export, markup, text
from mpt_core.report.blocks import Block, Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Report:
    """What a result has to say, in no particular format."""

    title: str
    blocks: Sequence[Block]

    @property
    def tables(self) -> dict[str, Table]:
        """The tables by title."""
        return {block.title: block for block in self.blocks if isinstance(block, Table)}

    def to_text(self) -> str:
        """Plain text for a terminal."""
        return text.to_text(self.title, self.blocks)

    def to_html(self) -> str:
        """HTML in which all text is escaped."""
        return markup.to_html(self.title, self.blocks)

    def to_csv(self) -> str:
        """Every sentence and table as CSV, safe to open in a spreadsheet."""
        return export.to_csv(self.blocks)


class Result(ABC):
    """A finished analysis. Subclasses are frozen dataclasses with `repr=False`."""

    @abstractmethod
    def report(self) -> Report:
        """What there is to say."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The numbers under their JSON keys. NumPy values and NaN may occur."""

    def table(self, title: str | None = None) -> Table:
        """The report's table with this title, or its main table: the first, unless overridden."""
        tables = self.report().tables
        return tables[known("table", next(iter(tables), "") if title is None else title, tables)]

    def to_dict(self) -> dict[str, Any]:
        """The numbers in plain Python types, with None for those that are missing."""
        return dict(export.plain(self.summary()))

    def to_json(self) -> str:
        """The same as `to_dict`, as JSON."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_csv(self) -> str:
        """The whole report as CSV, with every row and digit."""
        return self.report().to_csv()

    def to_frame(self, title: str | None = None) -> "pd.DataFrame":
        """The main table, or the one with this title, as a DataFrame."""
        import pandas as pd  # slow to import

        table = self.table(title)
        frame = pd.DataFrame(list(table.rows), columns=list(table.columns))
        empty = [name for name in frame if frame[name].isna().all()]
        return frame.astype(dict.fromkeys(empty, float))

    def __repr__(self) -> str:
        return self.report().to_text()

    def _repr_html_(self) -> str:
        return self.report().to_html()
