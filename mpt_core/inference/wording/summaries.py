"""Fits under their JSON keys."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from mpt_core.arrays import none_if_nan
from mpt_core.inference.wording import cautions, one_fit

if TYPE_CHECKING:
    from mpt_core.inference.results import Fit, Fits

_MEASURES = [
    *("x2", "identified", "rank", "converged", "trials", "aic", "bic"),
    *("log_likelihood", "log_likelihood_kernel"),
]


def of_fit(fit: Fit, in_full: bool) -> dict[str, Any]:
    """One fit. The counts and the information matrix are left out unless `in_full`."""
    found = {
        "label": fit.label or None,
        "g2": fit.g2,
        "df": fit.df,
        **fit.verdict.summary(),
        **{name: getattr(fit, name) for name in _MEASURES},
        "estimates": {name: vars(each) for name, each in fit.estimates.items()},
        "tests": [test.summary() for test in fit.tests],
    }
    if (done := fit.bootstrap) and done.se is not None and done.limits is not None:
        rows = zip(fit.model.parameters, done.se, done.limits, strict=True)
        found["bootstrap"]["estimates"] = {
            name: {"se": se, "lower": lower, "upper": upper} for name, se, (lower, upper) in rows
        }
    if fit.analysis.fia is not None:
        penalty, error = fit.analysis.fia[fit.index]
        found["fia"] = {"value": fit.fia, "penalty": penalty, "error": error}
    if not in_full:
        return found
    table = one_fit.counts(fit)
    return found | {
        "level": fit.analysis.options.level,
        "intervals": fit.analysis.intervals,
        "restrictions": [str(restriction) for restriction in fit.model.restrictions],
        "people": len(fit.people) if fit.people else None,
        "homogeneity": fit.homogeneity and asdict(fit.homogeneity),
        "columns": fit.analysis.batch.data.match.columns,
        "remarks": fit.analysis.batch.data.match.remarks,
        "counts": [dict(zip(table.columns, row, strict=True)) for row in table.rows],
        "information": {"parameters": fit.model.free_parameters, "matrix": fit.information},
        "cautions": [*fit.model.notes.remarks, *fit.analysis.batch.absences, *cautions.of_fit(fit)],
        "apa": fit.apa(),
    }


def sums(fits: Fits) -> dict[str, Any]:
    """G², df, AIC, BIC and FIA summed over the fits. The sum has a p only if χ² suits every fit."""
    from scipy.special import chdtrc

    analysis, g2, df = fits.analysis, fits.g2.sum(), int(fits.df.sum())
    p = chdtrc(df, g2) if df else None
    plain = {*analysis.goodness.method} <= {"chi2", "none"} and not analysis.people
    return {
        "g2": g2,
        "df": df,
        "p": p if plain else None,
        "p_chi2": p,
        "aic": analysis.measures.aic.sum(),
        "bic": analysis.measures.bic.sum(),
        "fia": None
        if analysis.fia is None
        else none_if_nan((fits.g2 / 2 + analysis.fia[:, 0]).sum()),
        "penalties": "each fit's penalty uses its own number of trials",
    }
