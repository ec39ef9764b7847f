"""Reads a model in any form, which is recognised from the content."""

from pathlib import Path

from mpt_core.formats.eqn import read_eqn
from mpt_core.formats.source import FilePath, as_text, lines, read_bytes
from mpt_core.model import Model


def parse_model(content: str | bytes, name: str = "model") -> Model:
    """The model in a text or an uploaded file. Errors call it `name`."""
    return read_eqn(lines(as_text(content, name), name))


def read_model(source: FilePath) -> Model:
    """The model in a file, or the catalog's model of that name."""
    from mpt_core import catalog

    if source in catalog.names() and not Path(source).is_file():
        return catalog.model(str(source))
    return parse_model(read_bytes(source), Path(source).name)
