"""`mpt fit`."""

from typing import Annotated, Literal

from typer import Option

import mpt_core as mpt
from mpt_core.inference.options import Choices, Options, Resample, check_each, several
from mpt_explorer.cli import options
from mpt_explorer.cli.console import progress_bar, protect, show

_TESTS = "Tests and intervals"


def fit(
    model: options.ModelArgument,
    data: options.DataArgument,
    restrict: options.Restrict = None,
    restrictions: options.RestrictionsFile = None,
    covariates: options.Covariates = None,
    columns: options.ColumnNames = None,
    person: options.Person = None,
    pool: options.Pool = False,
    each: options.Each = False,
    by: options.By = None,
    across: options.Across = None,
    share: options.Share = None,
    merge: options.Merge = None,
    test: Annotated[
        list[str] | None,
        Option(
            metavar="R",
            help='A restriction to test. Join several in one test with ";". Repeatable.',
            rich_help_panel=_TESTS,
        ),
    ] = None,
    intervals: Annotated[
        Literal["auto", "profile", "wald", "bootstrap", "none"],
        Option(
            metavar="KIND",
            help="profile (unless there are thousands of fits), wald, bootstrap or none.",
            rich_help_panel=_TESTS,
        ),
    ] = "auto",
    bootstrap: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Add a bootstrap of N samples. With 0, not even a p that needs one gets it.",
            rich_help_panel=_TESTS,
        ),
    ] = None,
    resample: Annotated[
        Resample | None,
        Option(
            metavar="WHAT",
            help="What the bootstrap draws from: model, trials or people.",
            rich_help_panel=_TESTS,
        ),
    ] = None,
    fia: Annotated[
        bool,
        Option("--fia", help="Add the Fisher information approximation.", rich_help_panel=_TESTS),
    ] = False,
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    csv: options.CsvFile = None,
) -> None:
    """Fit a model to counts by maximum likelihood, and test restrictions."""
    check_each(each, by, pool)
    protect(csv, model, data, restrictions)
    loaded = options.load_model(model, restrict, restrictions)
    apart = several(by) + several(across)
    counts = options.load_counts(data, loaded, covariates, columns, person, apart)
    choices = Choices(
        pool=pool,
        across=across,
        share=share or (),
        merge=merge or (),
        tests=test or (),
        intervals=None if intervals == "none" else intervals,
        level=level,
        bootstrap=bootstrap,
        resample=resample,
        fia=fia,
        seed=seed,
    )
    data_sets = Options(**choices).keeps_apart(counts)
    with progress_bar("Fitting") as progress:
        result = (
            mpt.fit_each(loaded, counts, by, progress=progress, **choices)
            if each or by or data_sets
            else mpt.fit(loaded, counts, progress=progress, **choices)
        )
    show(result, as_json, csv)
