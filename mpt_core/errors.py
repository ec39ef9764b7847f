"""The one error that users are meant to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A position in a user's text. Lines and columns count from 1."""

    file: str | None = None
    line: int | None = None
    column: int | None = None

    def shifted(self, columns: int) -> "Place":
        """The place this many characters further along the line."""
        return Place(self.file, self.line, (self.column or 1) + columns)

    def __str__(self) -> str:
        line, column = self.line and f"line {self.line}", self.column and f"column {self.column}"
        return ", ".join(part for part in (self.file, line, column) if part)


NOWHERE = Place()


class MptError(ValueError):
    """Bad input. The message says what is wrong and, where that is known, the place."""

    def __init__(self, message: str, place: Place = NOWHERE) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if str(self.place) else self.message
