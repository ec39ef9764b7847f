"""The parts of a report. They hold plain text and numbers, and know no output format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from mpt_core.report.numbers import Cell, Style, formatted

Column = tuple[str, Style, Iterable[Cell]]
"""A name, a style and cells."""


@dataclass(frozen=True)
class Heading:
    """The start of a section."""

    text: str


@dataclass(frozen=True)
class Text:
    """A sentence or a short paragraph."""

    text: str


@dataclass(frozen=True)
class Caution:
    """Something about this result that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows under named columns.

    Screens round numbers by their column's style and show the first `most` rows. Exports hold
    every row and every digit.
    """

    title: str
    columns: Mapping[str, Style]
    rows: Sequence[Sequence[Cell]]
    most: int = 300

    @classmethod
    def of(cls, title: str, *columns: Column, most: int = 300) -> Self:
        """A table from (name, style, cells) columns. A name that recurs gains a prime."""
        styles: dict[str, Style] = {}
        for name, style, _ in columns:
            while name in styles:
                name += "'"
            styles[name] = style
        return cls(title, styles, list(zip(*(cells for *_, cells in columns), strict=True)), most)

    def shown(self) -> list[list[str]]:
        """The rows that a screen shows, as text."""
        styles = self.columns.values()
        return [list(map(formatted, row, styles)) for row in self.rows[: self.most]]

    def left_out(self) -> str:
        """A sentence on the rows that a screen leaves out; empty if there are none."""
        hidden = len(self.rows) - self.most
        return f"{hidden:,} more rows are in the CSV and JSON exports." if hidden > 0 else ""


Block = Heading | Text | Caution | Table
