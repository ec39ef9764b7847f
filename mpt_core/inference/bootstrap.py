"""Refits to bootstrap samples. They stream in blocks, so memory does not grow with their number."""

from dataclasses import dataclass

import numpy as np

from mpt_core.checks import Floats
from mpt_core.engine import maximise
from mpt_core.engine.sums import Flags, Indices
from mpt_core.errors import MptError
from mpt_core.inference import resample
from mpt_core.inference.options import Options, Resample
from mpt_core.inference.people import People, ratio
from mpt_core.inference.solved import DISTINCT, PERFECT, Solved, blocks, deviance
from mpt_core.inference.stages import part
from mpt_core.progress import Progress

_SETTLED = 25  # so many samples beyond the observed value settle a p that is not small


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A bootstrap of one statistic and, for a fit, of its estimates."""

    resample: Resample
    samples: int
    p: float
    failed: int
    """Refits that did not converge. They count, with the best values that they reached."""
    se: Floats | None = None
    limits: Floats | None = None
    undetermined: Indices | None = None
    """For each parameter, the samples that gave no estimate of it."""


def bootstrap_test(
    null: Solved,
    general: Solved | None,
    people: People | None,
    options: Options,
    progress: Progress,
) -> Bootstrap:
    """The bootstrap that was asked for, of one data set's ΔG², or its G² without `general`."""
    method, draw = _sampler(null, people, options)
    draw = draw if method == "model" else resample.centred_on(null, draw)
    observed = null.g2 - (0 if general is None else general.g2)
    random, beyond, failed = np.random.default_rng(options.seed), 0, 0
    for block in blocks(options.samples, null.design):
        reached, broken = _reach(
            *(null, general, observed, np.zeros(len(block), np.intp), draw(random, len(block))),
            part(progress, block.start, block.stop, options.samples),
        )
        beyond, failed = beyond + int(reached.sum()), failed + int(broken.sum())
    return Bootstrap(method, options.samples, (beyond + 1) / (options.samples + 1), failed)


def bootstrap_fit(
    fit: Solved, people: People | None, options: Options, progress: Progress
) -> Bootstrap:
    """The same for a fit, with standard errors and percentile intervals."""
    method, draw = _sampler(fit, people, options)
    samples, work = options.samples, options.samples * (1 if method == "model" else 2)
    random, tally = np.random.default_rng(options.seed), _Tally(fit.design.parameters(fit.x)[0])
    beyond = failed = 0
    for block in blocks(samples, fit.design):
        refits = maximise(
            fit.design.take(np.zeros(len(block), np.intp)),
            draw(random, len(block)),
            start=fit.x,
            progress=part(progress, block.start, block.stop, work),
        )
        tally.add(fit.design.parameters(refits.x), refits.spread <= DISTINCT)
        beyond += int((refits.g2 >= fit.g2 - PERFECT).sum())
        failed += int((~refits.converged).sum())
    p = (beyond + 1) / (samples + 1)
    if method != "model":  # those samples scatter around the data, and not around the model
        test = bootstrap_test(fit, None, people, options, part(progress, samples, work, work))
        p, failed = test.p, failed + test.failed
    low, high = fit.design.ranges.T
    limits = np.clip(tally.limits(options.level), low[:, None], high[:, None])
    se, silent = tally.deviations(), fit.missing[0] | (low == high) | (tally.sizes < 2)
    se[silent] = limits[silent] = np.nan
    return Bootstrap(method, samples, p, failed, se, limits, samples - tally.sizes)


def default_bootstraps(
    null: Solved,
    general: Solved | None,
    observed: Floats,
    trials: Floats,
    options: Options,
    progress: Progress,
) -> list[Bootstrap]:
    """Parametric bootstraps for p alone, of many data sets at once.

    Sampling stops early for a data set whose p is plainly large (Besag & Clifford, 1991).
    """
    random, most = np.random.default_rng(options.seed), options.samples or options.default_samples
    samples, beyond, failed = np.zeros((3, len(null)), np.intp)
    active = np.arange(len(null))
    while active.size:
        room, drawn = len(blocks(most, null.design)[0]), int(samples.max())
        size = min(max(room // len(active), 2 * _SETTLED, drawn // 2), most - drawn)
        tasks = np.repeat(active, size)
        stage = part(progress, *np.log1p(np.array([drawn, drawn + size, most]) / 10))
        for block in blocks(len(tasks), null.design):
            sets = tasks[block]
            counts = null.design.take(sets).simulate(null.x[sets], trials[sets], random)
            within = part(stage, block.start, block.stop, len(tasks))
            reached, broken = _reach(null, general, observed, sets, counts, within)
            np.add.at(beyond, sets, reached)
            np.add.at(failed, sets, broken)
        samples[active] += size
        active = active[(beyond[active] < _SETTLED) & (samples[active] < most)]
    columns = samples.tolist(), ((beyond + 1) / (samples + 1)).tolist(), failed.tolist()
    return [Bootstrap("model", *row) for row in zip(*columns, strict=True)]


def _sampler(
    fit: Solved, people: People | None, options: Options
) -> tuple[Resample, resample.Draw]:
    by_default = people is not None and people.enough and not options.pool
    method = options.resample or ("people" if by_default else "model")
    if method != "people":
        return method, (resample.from_model if method == "model" else resample.from_trials)(fit)
    if people is None:
        raise MptError("People can be resampled only in a fit to several people.")
    return method, resample.from_people(people)


def _reach(
    null: Solved,
    general: Solved | None,
    observed: Floats,
    sets: Indices,
    counts: Floats,
    progress: Progress,
) -> tuple[Flags, Flags]:
    """Whether each sample's statistic reaches that of its data set, and whether a refit failed.

    Every fit can only lower the statistic, so a sample that falls short is fitted no further.
    """
    design, needed = null.design.take(sets), observed[sets] - PERFECT
    statistic = deviance(counts, design.expected(null.x[sets], design.trials(counts)))
    failed = np.zeros(len(sets), bool)
    for stage, fit in enumerate([null] if general is None else [null, general]):
        if (at := np.flatnonzero(statistic >= needed)).size:
            refits = maximise(
                fit.design.take(sets[at]),
                counts[at],
                start=fit.x[sets[at]],
                progress=part(progress, stage, stage + 1, 2),
            )
            statistic[at] = statistic[at] - refits.g2 if stage else refits.g2
            failed[at] |= ~refits.converged
    progress(1, 1)
    return statistic >= needed, failed


class _Tally:
    """The spread of each parameter's refits around its estimate, in fixed memory.

    The histogram's bins widen away from the estimate, each by about 0.1% of its distance.
    """

    BINS, FINEST = 16_384, 1e-4
    REACH = float(np.arcsinh(1 / FINEST))

    def __init__(self, estimates: Floats) -> None:
        self.estimates = estimates
        self.histogram = np.zeros((len(estimates), self.BINS), np.int32)
        self.sizes = np.zeros(len(estimates), np.intp)
        self.sums, self.squares = np.zeros(len(estimates)), np.zeros(len(estimates))
        self.extremes = np.full((len(estimates), 2), [np.inf, -np.inf])

    def add(self, values: Floats, determined: Flags) -> None:
        gaps = (values - self.estimates) * determined
        self.sizes += determined.sum(axis=0)
        self.sums += gaps.sum(axis=0)
        self.squares += (gaps**2).sum(axis=0)
        self.extremes[:, 0] = np.minimum(self.extremes[:, 0], values.min(axis=0))
        self.extremes[:, 1] = np.maximum(self.extremes[:, 1], values.max(axis=0))
        places = (np.arcsinh(gaps / self.FINEST) / self.REACH + 1) * self.BINS / 2
        bins = np.clip(places.astype(np.intp), 0, self.BINS - 1)
        np.add.at(self.histogram, (np.nonzero(determined)[1], bins[determined]), 1)

    def deviations(self) -> Floats:
        around_mean = np.maximum(self.squares - ratio(self.sums**2, self.sizes), 0)
        return np.sqrt(ratio(around_mean, self.sizes - 1))

    def limits(self, level: float) -> Floats:
        below = self.histogram.cumsum(axis=1, dtype=np.int32)
        tail = self.sizes[:, None] * (1 - level) / 2
        edges = [(below < tail).sum(axis=1), (below <= self.sizes[:, None] - tail).sum(axis=1) + 1]
        gaps = self.FINEST * np.sinh((np.transpose(edges) * 2 / self.BINS - 1) * self.REACH)
        limits: Floats = np.clip(self.estimates[:, None] + gaps, *self.extremes.T[..., None])
        return limits
