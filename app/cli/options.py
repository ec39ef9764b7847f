"""Arguments and options that several commands share."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mpt_core import Counts, Model, MptError, read_counts, read_model, read_restrictions

ModelArgument = Annotated[
    str, Argument(metavar="MODEL", help="A model file, or the name of a model in the catalog.")
]
DataArgument = Annotated[
    Path, Argument(metavar="DATA", help="A file of counts: CSV, TSV, xlsx or MDT.")
]
Restrict = Annotated[
    list[str] | None,
    Option(metavar="R", help='A restriction, such as "a = b", "g = 1/2" or "a < b". Repeatable.'),
]
RestrictionsFile = Annotated[
    Path | None, Option(metavar="FILE", help="A file with a restriction on each line.")
]
Covariates = Annotated[
    list[str] | None,
    Option(
        "--covariate", metavar="NAME=VALUE", help="A covariate's value in every row. Repeatable."
    ),
]
Person = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help='The column of ids, if it is not found by itself; "group+id" if they start again in '
        "each group.",
    ),
]
ColumnNames = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME=COLUMN",
        help="The column of a category or covariate, or of category, tree or count in long data. "
        "Repeatable.",
    ),
]
Level = Annotated[float, Option(help="The confidence level of intervals.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of the random numbers.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
CsvFile = Annotated[
    Path | None, Option("--csv", metavar="FILE", help="Save the results as CSV too.")
]

_ROWS = "Which rows go together"
Pool = Annotated[
    bool,
    Option(
        "--pool",
        help="Sum all rows and ignore differences between people, as the classic programs do.",
        rich_help_panel=_ROWS,
    ),
]
Each = Annotated[bool, Option("--each", help="Fit each person.", rich_help_panel=_ROWS)]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Fit each group in this column.", rich_help_panel=_ROWS),
]
Across = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="One fit, with parameters for each condition in this column.",
        rich_help_panel=_ROWS,
    ),
]
Share = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A parameter that is the same across conditions.",
        rich_help_panel=_ROWS,
    ),
]
Merge = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Ignore this column of conditions.", rich_help_panel=_ROWS),
]


def load_model(source: str, restrict: Iterable[str] | None, restrictions: Path | None) -> Model:
    """The model in a file or the catalog, with the restrictions of both options."""
    model = read_model(source)
    if restrictions is not None:
        model = read_restrictions(restrictions, model)
    return model.restrict(*restrict) if restrict else model


def load_counts(
    data: Path,
    model: Model,
    covariates: Iterable[str] | None,
    columns: Iterable[str] | None,
    person: str | None,
    conditions: Iterable[str],
) -> Counts:
    """The counts in a file, read as the options say."""
    named = {}
    for text in columns or ():
        name, _, column = map(str.strip, text.partition("="))
        if not (name and column):
            raise MptError(f'Write a name and its column, such as hit=H, not "{text}".')
        named[name] = column
    return read_counts(
        data,
        model,
        covariates=assignments(covariates),
        columns=named,
        person=person,
        conditions=list(conditions),
    )


def assignments(texts: Iterable[str] | None) -> dict[str, float]:
    """The values in texts such as "a=0.5" and "b=1/4, c=2"."""
    values = {}
    for item in (item for text in texts or () for item in text.split(",")):
        name, _, value = item.rpartition("=")
        try:
            values[name.strip()] = float(Fraction("".join(value.split()) if name.strip() else ""))
        except (ValueError, ZeroDivisionError, OverflowError):
            raise MptError(f'Write a name and a number, such as a=0.5, not "{item}".') from None
    return values
