"""A result as the workbench shows it: its findings in words, and then sections to look into."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mpt_core.model import Model
from mpt_core.model.replicate import without_condition
from mpt_core.report import Block, Caution, Result, Style, Table
from mpt_explorer.charts.results.fitted_tree import FittedTree
from mpt_explorer.charts.results.sheet import Chart

Figure = Chart | FittedTree
Part = Block | Figure


@dataclass(frozen=True, eq=False)
class Section:
    """A tab of the page, and a section of the report. Its parts are made when first needed."""

    title: str
    make: Callable[[], Iterable[Part]]

    @cached_property
    def parts(self) -> list[Part]:
        """Its sentences, tables and figures."""
        return list(self.make())


@dataclass(frozen=True, eq=False)
class Presentation:
    """All that the page, the report and the other downloads need."""

    name: str
    """The start of the downloads' file names."""
    title: str
    headline: str
    """What the result means, in plain words."""
    findings: Sequence[Block]
    sections: Sequence[Section]
    result: Result
    models: Mapping[str, Model]
    """Under the headings that the report gives them."""
    script: Callable[[], str]
    source: str = ""
    """Where the data come from."""


def file_stem(title: str) -> str:
    """A title or a file's name, as the start of a name that any system takes for a file."""
    title = re.sub(r"\.[A-Za-z]+$", "", title)
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:60] or "result"


def sentences(blocks: Iterable[Block]) -> list[Block]:
    """The blocks that are no tables."""
    return [block for block in blocks if not isinstance(block, Table)]


def illustrated(blocks: Iterable[Block], figures: Iterable[Figure]) -> list[Part]:
    """The blocks, with a table replaced by the figure that has it, after the other figures."""
    waiting = {figure.table.title: figure for figure in figures}
    parts = [waiting.pop(b.title, b) if isinstance(b, Table) else b for b in blocks]
    return [*waiting.values(), *parts]


def opening(blocks: Sequence[Block]) -> tuple[list[Block], list[Block]]:
    """A report's findings (the sentences before its first table, and all cautions) and its rest."""
    first = next((at for at, block in enumerate(blocks) if isinstance(block, Table)), len(blocks))
    later = blocks[first:]
    cautions = [block for block in later if isinstance(block, Caution)]
    return [*blocks[:first], *cautions], [b for b in later if not isinstance(b, Caution)]


def glossary(model: Model) -> list[Table]:
    """A table of what the parameters stand for, if the model says."""
    once = {}
    for name in filter(model.notes.meanings.__contains__, model.parameters):
        stem, condition = without_condition(name)
        words = model.notes.meanings[name]
        brief = words.removesuffix(f" ({condition})")
        once[name if brief == words else stem] = brief
    rows = list(once.items())
    columns: dict[str, Style] = {"parameter": "text", "meaning": "text"}
    return [Table("What the parameters stand for", columns, rows)] if rows else []
