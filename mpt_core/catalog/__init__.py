"""The built-in models. Each is an EQN file in this folder."""

from functools import cache
from pathlib import Path

from mpt_core.checks import known
from mpt_core.formats.models import parse_model
from mpt_core.model import Model

_FOLDER = Path(__file__).parent


def names() -> tuple[str, ...]:
    """The name of every built-in model."""
    return tuple(sorted(file.stem for file in _FOLDER.glob("*.eqn")))


def text(name: str) -> str:
    """A built-in model's file, as a start for one's own."""
    return (_FOLDER / f"{known('built-in model', name, names())}.eqn").read_text("utf-8")


@cache
def model(name: str) -> Model:
    """The built-in model of that name."""
    return parse_model(text(name), name)
