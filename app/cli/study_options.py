"""The options that describe a planned study, for `mpt simulate`, `recover` and `power`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from mpt_core import MptError, Study
from mpt_explorer.cli.options import assignments, load_model

_STUDY = "The study"

Values = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help='True values of the parameters, such as "c=0.5, r=0.4". Repeatable.',
        rich_help_panel=_STUDY,
    ),
]
Trials = Annotated[
    list[str],
    Option(
        metavar="N",
        help='Trials per person in every tree, or by tree: "old=40, new=20".',
        rich_help_panel=_STUDY,
    ),
]
People = Annotated[
    int, Option(metavar="N", help="Participants in each condition.", rich_help_panel=_STUDY)
]
Sds = Annotated[
    list[str] | None,
    Option(
        "--sd",
        metavar="SD",
        help='How much people differ: the SD of every parameter (0.1), or of some ("c=0.1").',
        rich_help_panel=_STUDY,
    ),
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--covariate",
        metavar="NAME=VALUES",
        help='A covariate\'s value, or one for each setting that people do: "n_npl=2,10".',
        rich_help_panel=_STUDY,
    ),
]
Conditions = Annotated[
    list[str] | None,
    Option(
        metavar="NAMES",
        help=r'Groups of people, such as "few,many". Then b has the copies b\[few] and b\[many].',
        rich_help_panel=_STUDY,
    ),
]
Share = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A parameter that is the same in all conditions. Repeatable.",
        rich_help_panel=_STUDY,
    ),
]
Samples = Annotated[int, Option(metavar="N", help="How many studies to simulate.")]
Alpha = Annotated[float, Option(metavar="P", help="The level of the test.")]
Target = Annotated[float, Option(metavar="P", help="The power that you want.")]


def load_study(
    model: str,
    restrict: list[str] | None,
    restrictions: Path | None,
    values: list[str] | None,
    trials: list[str],
    people: int,
    sd: list[str] | None,
    covariates: list[str] | None,
    conditions: list[str] | None,
    share: list[str] | None,
) -> Study:
    """The study that the options describe."""
    return Study(
        load_model(model, restrict, restrictions),
        assignments(values),
        _one_or_named("--trials", trials),
        people,
        _settings(covariates or ()),
        _items(conditions),
        _items(share),
        _one_or_named("--sd", sd) if sd else 0.0,
    )


def _items(texts: Iterable[str] | None) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",") if item.strip()]


def _one_or_named(option: str, texts: list[str]) -> float | dict[str, float]:
    if any("=" in text for text in texts):
        return assignments(texts)
    try:
        (text,) = texts
        return float(text)
    except ValueError:
        given = " ".join(texts)
        raise MptError(f'{option} takes one number, or NAME=NUMBER pairs, not "{given}".') from None


def _settings(texts: Iterable[str]) -> dict[str, list[float]]:
    """The lists in texts such as "n_other=2,4, n_npl=3": a bare number joins the last name."""
    lists: dict[str, list[float]] = {}
    name = ""
    for item in _items(texts):
        ((name, value),) = assignments(
            [item if "=" in item or not name else f"{name}={item}"]
        ).items()
        lists.setdefault(name, []).append(value)
    return lists
