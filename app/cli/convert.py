"""`mpt convert` and `mpt catalog`: commands that print a file."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mpt_core as mpt
from mpt_core.checks import known
from mpt_core.formats.convert import FORMS
from mpt_core.model.rewrite import with_constants
from mpt_core.report.text import printable
from mpt_explorer.cli.console import deliver, protect
from mpt_explorer.cli.options import (
    Covariates,
    ModelArgument,
    Restrict,
    RestrictionsFile,
    assignments,
    load_model,
)

Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Save to a file instead.")
]


def convert(
    model: ModelArgument,
    to: Annotated[
        str | None,
        Option(metavar="FORM", help=f"{', '.join(FORMS)}. By default, as FILE's suffix says."),
    ] = None,
    output: Output = None,
    restrict: Restrict = None,
    restrictions: RestrictionsFile = None,
    covariates: Covariates = None,
) -> None:
    """Write a model for another program: EQN, MPTinR or bmm text, a bmm R script or LaTeX."""
    form = FORMS[known("form", to.lower(), FORMS) if to else _form_of(output)]
    protect(output, model, restrictions)
    loaded = load_model(model, restrict, restrictions)
    if covariates:
        loaded = with_constants(loaded, assignments(covariates))
    deliver(form.write(loaded), output)
    for caution in (*loaded.notes.remarks, *form.cautions(loaded)):
        print(printable(f"Caution: {caution}"), file=sys.stderr)


def catalog(
    name: Annotated[str | None, Argument(help="A built-in model, to print its file.")] = None,
    example: Annotated[bool, Option("--example", help="Print example data for it.")] = False,
    output: Output = None,
) -> None:
    """List the built-in models, or print one of them or its example data."""
    if name is not None:
        deliver(mpt.catalog.example(name).csv if example else mpt.catalog.text(name), output)
    elif example:
        raise mpt.MptError("Name a model, as in: mpt catalog 2htm --example")
    else:
        names = mpt.catalog.names()
        width = max(map(len, names))
        deliver(
            "".join(f"{n:{width}}  {mpt.catalog.model(n).notes.title}\n" for n in names), output
        )


def _form_of(output: Path | None) -> str:
    if output is None:
        return "eqn"
    by_suffix = {form.suffix.lower(): name for name, form in FORMS.items()}
    if output.suffix.lower() not in by_suffix:
        raise mpt.MptError(f"Say which form {output.name} is to have: --to {' | '.join(FORMS)}")
    return by_suffix[output.suffix.lower()]
