"""Our `#!` lines, which add covariates, restrictions and words to a model file.

Other programs take them for comments.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from mpt_core.checks import known
from mpt_core.errors import MptError, Place
from mpt_core.expr import Expr, Number, names, parse, substitute, to_text
from mpt_core.expr.scan import NAME, NUMBER
from mpt_core.formats.restrictions import restrictions_in
from mpt_core.formats.source import Line
from mpt_core.model import Covariate, Model, Notes
from mpt_core.model.restriction import Restriction

_SIGNED = rf"-?{NUMBER}"
_NAMED = rf"(?P<name>{NAME})\s*(?:=\s*(?P<start>{_SIGNED})\s*)?"
_RANGE = rf"(?P<whole>whole\s*)?(?:from\s+(?P<low>{_SIGNED})\s*)?(?:to\s+(?P<high>{_SIGNED})\s*)?"
_WORDS = r"(?::\s*(?P<words>.*))?"
_FORMULA = r"(?P<formula>(?:[^:\[]|\[[^\]]*\])+)"
_LABELLED = r"(?P<name>(?>\[[^\[\]]*\]|\S)+):\s*(?P<words>.*)"

# Each directive's pattern, and an example for error messages.
_FORMS = {
    "title": (r":\s*(?P<words>.*)", "title: My model"),
    "about": (r":\s*(?P<words>.*)", "about: What the model is for."),
    "citation": (r":\s*(?P<words>.*)", "citation: Author (year). Title."),
    "parameter": (_NAMED + _WORDS, "parameter g = 0.5: guessing old"),
    "covariate": (rf"{_NAMED}(?:,\s*)?{_RANGE}{_WORDS}", "covariate n = 4, whole from 1: speakers"),
    "rate": (rf"(?P<name>{NAME})\s*={_FORMULA}{_WORDS}", "rate g = 1/n: a lucky guess"),
    "state": (_FORMULA + r":\s*(?P<words>.*)", "state 1-D: not detected"),
    "tree": (_LABELLED, "tree old: a studied word"),
    "category": (_LABELLED, "category hit: says old"),
    "restrict": (r"(?P<words>.+)", "restrict Dn = Do"),
    "suggest": (r"(?P<words>.+)", "suggest Dn = Do"),
    "columns": (r":\s*in order", "columns: in order"),
}


class Directives:
    """What the `#!` lines of a file declare."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.covariates: dict[str, Covariate] = {}
        self.rates: dict[str, Expr] = {}
        self.restrictions: list[Restriction] = []
        self.mentions: list[tuple[str, str, Place]] = []
        """The kind and name of each thing described, which the equations must then hold."""
        self._notes: dict[str, Any] = {}
        self._maps: dict[str, dict[Any, Any]] = defaultdict(dict)
        for line in filter(is_directive, lines):
            self._read(f"{line.code}#{line.comment}".rstrip(), line.place)

    @property
    def fixed(self) -> set[str]:
        """The names that are no parameters."""
        return {*self.covariates, *self.rates}

    def notes(self, **defaults: Any) -> Notes:
        """The words and start values that were declared, over the `defaults`."""
        fields: dict[str, Any] = defaults | self._notes | self._maps
        return Notes(**fields)

    def _read(self, text: str, place: Place) -> None:
        head = re.match(r"\s*#!\s*(\w*)\s*", text)
        assert head
        kind = known("#! directive", head[1].lower(), _FORMS, place)
        pattern, example = _FORMS[kind]
        if not (match := re.compile(pattern).fullmatch(text, head.end())):
            raise MptError(f"Write this line in the form  #! {example}", place)
        parts = match.groupdict()
        name, words = parts.get("name", ""), parts.get("words") or ""
        formula = None
        if "formula" in parts:
            formula = parse(parts["formula"], place.shifted(match.start("formula")))
        if kind in ("title", "about", "citation"):
            self._notes[kind] = f"{self._notes.get(kind, '')} {words}".strip()
        elif kind == "columns":
            self._notes["in_data_order"] = True
        elif kind == "suggest":
            self._notes["suggestions"] = (*self._notes.get("suggestions", ()), words)
        elif kind == "restrict":
            self.restrictions += restrictions_in(words.partition("#")[0], place.shifted(head.end()))
        elif kind == "state":
            self._maps["states"][formula] = words
        elif kind in ("tree", "category"):
            self._maps["trees" if kind == "tree" else "categories"][name] = words
            self.mentions.append((kind, name, place))
        else:
            self._declare(kind, parts, formula, place)

    def _declare(self, kind: str, parts: dict[str, Any], rate: Expr | None, place: Place) -> None:
        name, allowed = parts["name"], Covariate(parts["name"], 0, 1)
        if name in self.covariates or name in self.rates:
            raise MptError(f"{name} is declared twice.", place)
        if rate is not None:
            for used in names(rate):
                if used not in self.covariates and used not in self.rates:
                    message = f"A rate is made of covariates. Above it, add: #! covariate {used}"
                    raise MptError(message, place)
            self.rates[name] = substitute(rate, self.rates)
        elif kind == "covariate":
            low, high = float(parts["low"] or -math.inf), float(parts["high"] or math.inf)
            if low > high or math.inf in (low, -high):
                raise MptError(f"The range of {name} is empty.", place)
            allowed = self.covariates[name] = Covariate(name, low, high, bool(parts["whole"]))
        else:
            self.mentions.append((kind, name, place))
        if parts["words"]:
            self._maps["meanings"][name] = parts["words"]
        if parts.get("start") is not None:
            try:
                self._maps["starts"][name] = float(allowed.checked(float(parts["start"])))
            except MptError as error:
                raise MptError(error.message, place) from None


def is_directive(line: Line) -> bool:
    """Whether the line is one of ours. A row such as `#!!!` is an ordinary comment."""
    return not line.code and bool(re.match(r"!\s*[A-Za-z]", line.comment or ""))


def write_directives(model: Model) -> list[str]:
    """The lines that declare everything in the model but its equations."""
    notes = model.notes

    def declared(kind: str, name: str, detail: str = "") -> str:
        start = f" = {to_text(Number(notes.starts[name]))}" if name in notes.starts else ""
        meaning = f": {notes.meanings[name]}" if name in notes.meanings else ""
        return f"{kind} {name}{start}{detail}{meaning}"

    prose = {"title": notes.title, "about": notes.about, "citation": notes.citation}
    described = [
        name for name in model.parameters if name in notes.starts or name in notes.meanings
    ]
    written = [
        *(f"{kind}: {words}" for kind, words in prose.items() if words),
        *(declared("parameter", name) for name in described),
        *(declared("covariate", c.name, _range_text(c)) for c in model.covariates),
        *(declared("rate", name, f" = {to_text(rate)}") for name, rate in model.rates.items()),
        *(f"tree {name}: {words}" for name, words in notes.trees.items()),
        *(f"state {to_text(factor)}: {words}" for factor, words in notes.states.items()),
        *(f"category {name}: {words}" for name, words in notes.categories.items()),
        *(f"restrict {restriction}" for restriction in model.restrictions),
        *(f"suggest {suggestion}" for suggestion in notes.suggestions),
    ]
    return [f"#! {' '.join(line.splitlines())}" for line in written]


def _range_text(covariate: Covariate) -> str:
    words = ["whole"] if covariate.whole else []
    for word, end in (("from", covariate.low), ("to", covariate.high)):
        words += [word, to_text(Number(float(end)))] if math.isfinite(end) else []
    return ", " + " ".join(words) if words else ""
