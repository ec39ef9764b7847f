"""Priors as users write them: `sd = halfnormal(1)`, or `mean Pi = normal(2, 1)`."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mpt_core.arrays import Floats
from mpt_core.checks import in_range, known, listed
from mpt_core.errors import MptError

# Each family's arguments, in the order that Stan and NumPyro share.
_ANY_SIGN = dict.fromkeys(("normal", "logistic", "cauchy"), ("location", "scale"))
FAMILIES: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "mean": _ANY_SIGN,
    "slope": _ANY_SIGN,
    "sd": {
        "exponential": ("rate",),
        "halfnormal": ("scale",),
        "halfcauchy": ("scale",),
        "gamma": ("shape", "rate"),
        "lognormal": ("location", "scale"),
    },
    "correlation": {"lkj": ("shape",)},
}
_WRITTEN = re.compile(r"\s*(\w+)([^=~]*)[=~]([^()]+)\(([^()]*)\)\s*")


@dataclass(frozen=True)
class Prior:
    """A distribution on the link scale."""

    family: str
    arguments: tuple[float, ...]

    def cdf(self, values: Floats) -> Floats:
        """The prior probability of anything up to each value."""
        from scipy import stats  # slow to import

        first, last = self.arguments[0], self.arguments[-1]
        distributions: dict[str, Callable[[], Any]] = {
            "normal": lambda: stats.norm.cdf(values, first, last),
            "logistic": lambda: stats.logistic.cdf(values, first, last),
            "cauchy": lambda: stats.cauchy.cdf(values, first, last),
            "exponential": lambda: stats.expon.cdf(values * first),
            "halfnormal": lambda: stats.halfnorm.cdf(values / first),
            "halfcauchy": lambda: stats.halfcauchy.cdf(values / first),
            "gamma": lambda: stats.gamma.cdf(values * last, first),
            "lognormal": lambda: stats.norm.cdf(np.log(values), first, last),
            "lkj": lambda: stats.beta.cdf((values + 1) / 2, first, first),  # of two effects
        }
        return np.asarray(distributions[self.family]())

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{value:g}' for value in self.arguments)})"


@dataclass(frozen=True)
class Priors:
    """The prior of each kind of quantity, and of any that are named: `("mean", "Pi")`."""

    table: Mapping[tuple[str, str], Prior]

    @classmethod
    def parse(cls, texts: Iterable[str], link: str, names: Collection[str]) -> "Priors":
        """The defaults of bmm, with what the texts change. They may single out any of `names`."""
        table = {
            # Either makes the median participant's probability uniform.
            ("mean", ""): Prior("logistic" if link == "logit" else "normal", (0, 1)),
            ("sd", ""): Prior("exponential", (1,)),
            ("correlation", ""): Prior("lkj", (2,)),
            ("slope", ""): Prior("normal", (0, 1)),
        }
        for text in texts:
            for statement in filter(str.strip, re.split(r"(?<=\))\s*[;\n]", str(text))):
                kind, name, prior = _parse(statement)
                table[kind, name and known("free parameter", name, names)] = prior
        return cls(table)

    def of(self, kind: str, *names: str) -> Prior:
        """The prior that is set for the first of these names to have one, or else for the kind."""
        return next(self.table[kind, name] for name in (*names, "") if (kind, name) in self.table)

    def written(self, kinds: Collection[str]) -> list[str]:
        """The priors of these kinds, as `parse` reads them."""
        return [
            f"{kind} {name}".strip() + f" = {prior}"
            for (kind, name), prior in self.table.items()
            if kind in kinds
        ]


def _parse(text: str) -> tuple[str, str, Prior]:
    if not (found := _WRITTEN.fullmatch(text)):
        raise MptError(
            f"{text.strip()!r} is not a prior. Write one as sd = halfnormal(1), or for one "
            "parameter as mean a = normal(0, 1)."
        )
    kind, name = known("kind of prior", found[1].lower(), FAMILIES), found[2].strip()
    if name and kind == "correlation":
        raise MptError("One prior covers all correlations: write it as correlation = lkj(2).")
    family = re.sub(r"[\s_-]", "", found[3].lower())
    if family not in FAMILIES[kind]:
        choices = listed(FAMILIES[kind])
        raise MptError(f"The {kind} cannot have the prior {family}. Choose from {choices}.")
    wanted, given = FAMILIES[kind][family], found[4].split(",")
    if len(given) != len(wanted):
        raise MptError(f"Write the prior {text.strip()!r} with {family}({', '.join(wanted)}).")
    arguments = (
        in_range(f"The prior's {role}", value.strip(), -100 if role == "location" else 1e-4, 1e4)
        for role, value in zip(wanted, given, strict=True)
    )
    return kind, name, Prior(family, tuple(map(float, arguments)))
