"""Pieces of R code, in plain ASCII. A user's text only ever becomes a string or a safe name."""

import re
import unicodedata
from collections.abc import Iterable

_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"),
}


def r_string(text: str) -> str:
    """The text as a string literal."""

    def escaped(found: re.Match[str]) -> str:
        char = found[0]
        return f"\\{char}" if char in '\\"' else f"\\U{{{ord(char):04x}}}"

    plain = re.sub("[\0\ud800-\udfff]", "?", text)  # no R string can hold these
    return '"' + re.sub(r'[\\"]|[^ -~]', escaped, plain) + '"'


def r_strings(texts: Iterable[str]) -> str:
    """The texts as a character vector."""
    return f"c({', '.join(map(r_string, texts))})"


def r_comment(text: str) -> str:
    """The text as one line of comment."""
    plain = unicodedata.normalize("NFKD", " ".join(text.split())).encode("ascii", "ignore")
    return "# " + re.sub(r"[^ -~]", "", plain.decode())


def r_names(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """For each name, a distinct one of letters and digits, as bmm needs. Good ones are kept."""
    wanted = {name: _plain(name) for name in names}
    used = {*_RESERVED, *taken}
    safe = {name: name for name in wanted if wanted[name] == name and name not in used}
    used |= safe.keys()
    for name, stem in wanted.items():
        copy = 1
        while name not in safe:
            candidate, copy = stem if copy == 1 else f"{stem}v{copy}", copy + 1
            if candidate not in used:
                safe[name] = candidate
                used.add(candidate)
    return {name: safe[name] for name in wanted}


def _plain(name: str) -> str:
    def spelled(char: str) -> str:
        words = unicodedata.name(char, "").split()
        if words[:1] != ["GREEK"]:
            return char
        return words[-1].lower() if char.islower() else words[-1].title()

    letters = "".join(map(spelled, unicodedata.normalize("NFKD", name)))
    plain = re.sub(r"[^A-Za-z0-9]", "", letters)
    return plain if plain[:1].isalpha() else f"x{plain}"
