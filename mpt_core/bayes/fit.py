"""Fits a model by Markov chain Monte Carlo."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from mpt_core import limits
from mpt_core.bayes import INSTALL, available
from mpt_core.bayes.layout import Layout
from mpt_core.bayes.options import BayesChoices, BayesOptions
from mpt_core.bayes.priors import Priors
from mpt_core.bayes.result import BayesFit
from mpt_core.bayes.watch import Meter, watched
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.inference.batch import absences
from mpt_core.inference.options import several
from mpt_core.model import Model
from mpt_core.progress import Progress, silent

if TYPE_CHECKING:
    from mpt_core.bayes.estimates import Estimates

_TARGETS = 0.9, 0.99
_GROWTH = 4  # how many times longer a run may get, unless its length was given
_SUMMARY_SHARE = 0.1  # of the progress bar, kept for the work that follows the sampling


def fit_bayes(
    model: Model, data: Any, *, progress: Progress = silent, **choices: Unpack[BayesChoices]
) -> BayesFit:
    """The latent-trait model's posterior, given counts for each person.

    `data` is anything that `read_counts` takes. Name the column of people with `person` and any
    conditions with `by`; `BayesOptions` explains the other keywords. With `pool=True`, or where
    the data hold no people to compare, everyone has the same parameters.
    """
    if not available():
        raise MptError(INSTALL)
    options = BayesOptions(**choices)
    counts = read_counts(data, model, person=options.person, conditions=several(options.by))
    layout = Layout.of(model, counts, options)
    names = dict.fromkeys(name for e in layout.effects for name in (layout.stems[e], e))
    priors = Priors.parse(several(options.priors), options.link, names)
    remarks = (*model.notes.remarks, *counts.match.remarks, *absences(model, counts))
    work = partial(_fit, layout, priors, options, _most_draws(layout, options), remarks)
    return watched(work, round(options.iterations * (1 + _SUMMARY_SHARE)), progress)


def _most_draws(layout: Layout, options: BayesOptions) -> int:
    """How long a chain may grow."""
    effects = len(layout.effects)
    each = effects * (2 + len(layout.rows.people) + effects * layout.correlated)
    room = limits.POSTERIOR_VALUES // (each * options.chains)
    if max(options.first_draws, options.warmup // 4) > room:
        raise MptError(
            f"A Bayesian fit keeps {limits.POSTERIOR_VALUES:,} values at most. With {each:,} "
            f"for a draw and {options.chains} chains, set --draws to {room:,} or fewer."
        )
    return min(room, options.draws or _GROWTH * options.first_draws)


def _fit(
    layout: Layout,
    priors: Priors,
    options: BayesOptions,
    most: int,
    remarks: tuple[str, ...],
    meter: Meter,
) -> BayesFit:
    """Sample, and apply the usual remedies: smaller steps for divergences, else more draws."""
    # These import the optional extra, which takes a second or two.
    from mpt_core.bayes import density, estimates, sampler

    form, arrays = density.prepare(layout, priors, options.link)
    targets = (float(options.target_accept),) if options.target_accept else _TARGETS
    for target in targets:
        run = replace(options, target_accept=target)
        for trace in sampler.sample(form, arrays, run, most, meter):
            found = estimates.Estimates(layout, form, trace.draws, priors, run.level, meter)
            fit = _result(found, trace.statistics, run, remarks)
            again = fit.divergences > 0 and target != targets[-1]
            if again or not fit.too_short:
                break
        if not again:
            break
        meter.total += options.iterations
    return fit


def _result(
    found: "Estimates",
    statistics: Mapping[str, Any],
    options: BayesOptions,
    remarks: tuple[str, ...],
) -> BayesFit:
    from mpt_core.bayes.predictive import check

    layout, form = found.layout, found.form
    rows = layout.rows
    used = {"mean": form.means, "sd": form.sds, "correlation": form.pairs, "slope": form.slopes}
    return BayesFit(
        model=layout.joint,
        options=options,
        priors=tuple(found.priors.written([kind for kind in used if used[kind]])),
        people=rows.people,
        conditions=tuple(filter(None, rows.conditions)),
        within=len(set(zip(rows.person, rows.condition, strict=True))) > len(rows.people) > 0,
        trials=float(rows.counts.sum()),
        predictors=layout.scales,
        remarks=remarks,
        left_out=layout.left_out,
        estimates=found.medians,
        means=found.means(),
        sds=found.sds(),
        correlations=found.correlations(),
        slopes=found.slopes(),
        contrasts=found.contrasts(),
        persons=found.persons(),
        checks=check(found, int(options.seed)),
        persons_rhat=found.persons_rhat(),
        statistics=statistics,
    )
