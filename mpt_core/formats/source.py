"""What every reader starts from: the content of a file, and its lines."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from mpt_core.errors import MptError, Place

FilePath = str | os.PathLike[str]


class Line(NamedTuple):
    """One line of a model or restriction file, split at its first `#`."""

    code: str
    comment: str | None
    place: Place


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, or an error that says why there is none."""
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MptError(f"Cannot read {os.fspath(path)}: {reason}.") from None


def as_text(content: str | bytes, name: str) -> str:
    """The content as text, with every kind of line end made `\\n`."""
    text = content if isinstance(content, str) else content.decode("utf-8", errors="replace")
    if "\0" in text:
        raise MptError("This is not UTF-8 text. Save it as text in UTF-8.", Place(name))
    # DOS programs end their files with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def lines(text: str, name: str) -> list[Line]:
    """Every line of the text, blank ones too."""
    found = re.findall(r"^([^#\n]*)(#.*)?$", text, flags=re.MULTILINE)
    return [
        Line(code.rstrip(), comment[1:] if comment else None, Place(name, number))
        for number, (code, comment) in enumerate(found, start=1)
    ]
