"""Everything that is computed for a batch of data sets, as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mpt_core.arrays import Floats
from mpt_core.checks import listed
from mpt_core.data.counts import Texts
from mpt_core.engine import Design
from mpt_core.errors import MptError
from mpt_core.inference.batch import Batch
from mpt_core.inference.bootstrap import Bootstrap, bootstrap_fit, bootstrap_test
from mpt_core.inference.inflation import inflation_of_estimates
from mpt_core.inference.intervals import profile_limits, wald_limits
from mpt_core.inference.measures import Measures, measure
from mpt_core.inference.options import Intervals, Options, several
from mpt_core.inference.people import People
from mpt_core.inference.significance import Verdicts, judge
from mpt_core.inference.solved import Solved, solve
from mpt_core.model import Model
from mpt_core.progress import Progress, part, silent

MOST_INTERVALS = 20_000
"""Beyond so many estimates in all, none gets an interval unasked."""
_REFITS_PER_FIT = 20  # bootstrap refits that a progress bar counts as one fit


@dataclass(frozen=True, eq=False)
class NestedTests:
    """One restriction, tested in every data set."""

    hypothesis: str
    null: Solved
    verdicts: Verdicts


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every array has a row per data set."""

    batch: Batch
    options: Options
    solved: Solved
    people: Mapping[int, People]
    """The data sets whose results allow for differences between people."""
    se: Floats
    intervals: Intervals | None
    limits: Floats
    """Data sets by parameters by 2."""
    goodness: Verdicts
    tests: Sequence[NestedTests]
    fia: Floats | None
    """The penalty and its Monte Carlo error."""

    @cached_property
    def measures(self) -> Measures:
        """X², log-likelihoods, AIC and BIC."""
        return measure(self.solved)

    @cached_property
    def flags(self) -> Texts:
        """A word on each estimate that is not an ordinary one."""
        fit, (low, high) = self.solved, self.solved.design.ranges.T
        cases = {
            "fixed": np.broadcast_to(low == high, fit.flat.shape),
            "not identified": fit.unidentified,
            "not determined": fit.flat | np.isinf(fit.g2)[:, None],
            "not unique": fit.ambiguous,
            "on a bound": fit.on_bound,
        }
        words = np.array([*cases, ""], object)
        return np.asarray(words[np.select(list(cases.values()), range(len(cases)), len(cases))])


def analyse(batch: Batch, options: Options, progress: Progress = silent) -> Analysis:
    """Fit each data set, and add what the options ask for."""
    hypotheses = {text: _restricted(batch, text, options) for text in several(options.tests)}
    refits = options.samples / _REFITS_PER_FIT
    work = [1, 1 + refits, 4 * bool(options.intervals), 2 * options.fia]
    ends = np.cumsum([0, *work, *[2 + refits] * len(hypotheses)]).tolist()
    fitting, judging, limiting, penalising, *testing = (
        part(progress, ends[at], ends[at + 1], ends[-1]) for at in range(len(ends) - 1)
    )
    solved = solve(batch.design, batch.counts, seed=options.seed, progress=fitting)
    if np.isinf(solved.g2).all():
        seen = ((solved.counts > 0) & ~solved.design.possible).any(axis=(0, 1))
        names = listed(np.array(batch.model.categories)[seen])
        raise MptError(f"The model as restricted rules out responses that occurred: {names}.")
    people, share = _allowed_for(batch.people, options), _bootstrap_share(options)
    bootstraps = _bootstraps(
        lambda at, kept, within: bootstrap_fit(
            solved.take([at]), batch.people.get(at), options, kept, within
        ),
        len(solved) if options.samples else 0,
        part(judging, 0, share),
    )
    goodness = judge(solved, None, people, bootstraps, options, part(judging, share, 1))
    se, cutoff = uncertainty(solved, people, options.level)
    intervals = options.intervals
    if intervals == "auto":
        intervals = "profile" if se.size <= MOST_INTERVALS else None
    limits = np.broadcast_to(np.nan, (*se.shape, 2))
    if intervals == "profile":
        limits = profile_limits(solved, cutoff, seed=options.seed, progress=limiting)
    elif intervals == "wald":
        limits = wald_limits(solved, cutoff)
    elif intervals == "bootstrap":
        se = np.array([done.se for done in bootstraps.values()])
        limits = np.array([done.limits for done in bootstraps.values()])
    fia = fia_penalties(solved, options.seed, penalising) if options.fia else None
    tests = []
    for (text, model), stage in zip(hypotheses.items(), testing, strict=True):
        design = Design(model, batch.design.covariates)
        null = solve(design, batch.counts, seed=options.seed, progress=part(stage, 0, 0.1))
        verdicts = nested_verdicts(null, solved, batch.people, options, part(stage, 0.1, 1))
        tests.append(NestedTests(text.strip(), null, verdicts))
    progress(1, 1)
    return Analysis(batch, options, solved, people, se, intervals, limits, goodness, tests, fia)


def nested_verdicts(
    null: Solved,
    general: Solved,
    everyone: Mapping[int, People],
    options: Options,
    progress: Progress = silent,
) -> Verdicts:
    """The default ΔG² test of each data set, and the bootstrap that the options ask for."""
    share = _bootstrap_share(options)
    bootstraps = _bootstraps(
        lambda at, kept, within: bootstrap_test(
            null.take([at]), general.take([at]), everyone.get(at), options, kept, within
        ),
        len(null) if options.samples else 0,
        part(progress, 0, share),
    )
    people = _allowed_for(everyone, options)
    return judge(null, general, people, bootstraps, options, part(progress, share, 1))


def _allowed_for(everyone: Mapping[int, People], options: Options) -> dict[int, People]:
    """The people of those data sets whose results allow for differences between them."""
    return {at: each for at, each in everyone.items() if not options.pool and each.enough}


def _bootstrap_share(options: Options) -> float:
    """The part of a test's work that goes into the bootstrap that was asked for."""
    return options.samples / (options.samples + _REFITS_PER_FIT)


def _restricted(batch: Batch, hypothesis: str, options: Options) -> Model:
    if not hypothesis.strip("; \n"):
        raise MptError('A test is empty. Give a restriction, such as "a = b".')
    try:
        return batch.model.restrict(hypothesis)
    except MptError as error:
        if "[" not in hypothesis or options.across or "no parameter" not in error.message:
            raise
        hint = "To give each condition its own parameters, use --across COLUMN."
        raise MptError(f"{error.message} {hint}", error.place) from None


def _bootstraps(
    run: Callable[[int, int, Progress], Bootstrap], total: int, progress: Progress
) -> dict[int, Bootstrap]:
    kept = 2000 if total <= 8 else 0  # samples to plot
    return {at: run(at, kept, part(progress, at, at + 1, total)) for at in range(total)}


def uncertainty(fit: Solved, people: Mapping[int, People], level: float) -> tuple[Floats, Floats]:
    """Standard errors, and the rise in G² that ends each interval: never less than classic."""
    tail = (1 + level) / 2
    se, cutoff = fit.se.copy(), np.full(fit.se.shape, NormalDist().inv_cdf(tail) ** 2)
    for at, members in people.items():
        if np.isfinite(fit.g2[at]):
            factor, rise = inflation_of_estimates(members, fit, at, level)
            se[at] *= np.sqrt(np.maximum(factor, 1))
            cutoff[at] = np.maximum(cutoff[at], rise)
    return se, cutoff


def fia_penalties(fit: Solved, seed: int, progress: Progress) -> Floats:
    """Each data set's penalty for its own trials; NaN where these do not identify the model."""
    from mpt_core.inference.fia import fia_penalty

    if fit.unidentified.any(axis=1).all():
        raise MptError("FIA needs an identified model. Restrict this one until it is.")
    found: dict[bytes, tuple[float, float]] = {}
    penalties = np.full((len(fit), 2), np.nan)
    for at in np.flatnonzero(~fit.unidentified.any(axis=1)).tolist():
        design, trials = fit.design.take(np.array([at])), fit.trials[at]
        # Data sets with the same trials and the same probabilities at one point share a design.
        key = trials.tobytes() + design.probabilities(fit.x[:1] * 0 + 0.3).tobytes()
        if key not in found:
            stage = part(progress, at, at + 1, len(fit))
            penalty = fia_penalty(design, trials, seed=seed, progress=stage)
            found[key] = penalty.value, penalty.error
        penalties[at] = found[key]
    return penalties
