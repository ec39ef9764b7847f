"""What every reader starts from: the content of a file, and its lines."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from mpt_core.errors import MptError, Place

FilePath = str | os.PathLike[str]

# How files that are not text begin, and what to do with each.
_SIGNATURES = {
    b"\xac\xed": (
        "This is a multiTree project, which only multiTree can open. There, export the model as "
        "an EQN file and the data as an MDT file, and use those."
    ),
    b"\xd0\xcf\x11\xe0": "This is an old or locked Office file. Save it as xlsx, CSV or text.",
    b"PK\x03\x04": "This is a workbook, a document or an archive. Save it as plain text.",
    b"$FL2": "This is an SPSS file. Save it as CSV or xlsx.",
}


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
    """The content as text, with every kind of line end made a line feed."""
    if isinstance(content, bytes):
        for signature, advice in _SIGNATURES.items():
            if content.startswith(signature):
                raise MptError(advice, Place(name))
        # Escapes, unlike one replacement mark, keep different names different.
        content = content.decode("utf-8", errors="backslashreplace")
    if "\0" in content:
        raise MptError("This is not UTF-8 text. Save it as text or CSV in UTF-8.", Place(name))
    # DOS programs end their files with Ctrl-Z.
    text = unicodedata.normalize("NFC", content).replace("\ufeff", "").replace("\x1a", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(r"(?m)^```\w*$", "", text) if "```" in text else text  # pasted from Markdown


def lines(content: str | bytes, name: str) -> list[Line]:
    """Every line of a file, blank ones too."""
    found = re.findall(r"^([^#\n]*)(#.*)?$", as_text(content, name), flags=re.MULTILINE)
    return [
        Line(code.rstrip(), comment[1:] if comment else None, Place(name, number))
        for number, (code, comment) in enumerate(found, start=1)
    ]
