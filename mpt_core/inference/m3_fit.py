"""Fit M3's simple choice rule to span data, and set it against the span tree."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from mpt_core import span
from mpt_core.arrays import Floats, none_if_nan, ratio
from mpt_core.checks import known
from mpt_core.data.counts import Counts
from mpt_core.errors import MptError
from mpt_core.formats.data_files import read_counts
from mpt_core.inference.analysis import MOST_INTERVALS
from mpt_core.inference.batch import Batch, arrange
from mpt_core.inference.m3_likelihood import PARAMETERS, UNBOUNDED, M3Design, gradients
from mpt_core.inference.options import Names, Options, check_each, several
from mpt_core.inference.people import People
from mpt_core.inference.results import Estimate
from mpt_core.inference.solved import PERFECT, Solved, solve
from mpt_core.inference.wording import m3_report
from mpt_core.progress import Progress, part, silent
from mpt_core.report import Report, Result

_BLOCK_ROWS = 400
_TIE = 1e-4


@dataclass(frozen=True)
class Contest:
    """M3 against the tree, each fitted to every person who met several response sets."""

    people: int
    m3_g2: float
    """Summed over the people, as is `tree_g2`."""
    tree_g2: float
    m3_wins: int
    tree_wins: int
    p: float | None
    """Of the paired t test on the people's G²."""


@dataclass(frozen=True)
class M3Fit:
    """M3 fitted to one data set. AIC and BIC are defined as for a tree."""

    label: str
    estimates: Mapping[str, Estimate]
    g2: float
    df: int
    """With 0, the response sets cannot tell M3 from the tree."""
    p: float | None
    """By χ². None where that is unsound: small counts, a bound, or summed people."""
    aic: float
    bic: float
    tree_g2: float
    tree_aic: float
    tree_bic: float
    response_sets: int
    people: int
    """The people whose differences the standard errors and intervals allow for, or 0."""
    by_person: Contest | None


@dataclass(frozen=True, repr=False, eq=False)
class M3Fits(Result):
    """A sequence of `M3Fit`: one for all the data, or one for each group or person."""

    fits: tuple[M3Fit, ...]
    data: Counts
    level: float
    by_person: Contest | None
    """Over all the fits, if each is one person's."""

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[M3Fit]:
        return iter(self.fits)

    def __getitem__(self, which: int | str) -> M3Fit:
        """The fit at a position, or with a label."""
        labels = [fit.label for fit in self.fits]
        return self.fits[
            labels.index(known("fit", which, labels)) if isinstance(which, str) else which
        ]

    def report(self) -> Report:
        """The estimates, and M3 beside the tree."""
        return m3_report.report(self)

    def summary(self) -> dict[str, Any]:
        """One fit's numbers, or all under "fits"."""
        fits = [asdict(fit) for fit in self.fits]
        many = {"fits": fits, "by_person": self.by_person and asdict(self.by_person)}
        return (fits[0] if len(fits) == 1 else many) | {"remarks": self.data.match.remarks}


def fit_m3(
    data: Any,
    *,
    by: Names = (),
    each: bool = False,
    pool: bool = False,
    merge: Names = (),
    level: float = 0.95,
    progress: Progress = silent,
) -> M3Fits:
    """Fit M3 and the span tree to counts of corr, other and npl, with n_other and n_npl.

    `by` names columns of groups to fit apart, and `each` fits every person. The other keywords
    are those of `fit`, and so is the allowance for differences between people.
    """
    check_each(each, by, pool)
    counts = read_counts(data, span.TREE, conditions=several(by))
    options = Options(pool=pool, merge=merge, level=level)
    apart = each or (counts.separate and not (pool or merge or by))
    try:
        batch = arrange(span.TREE, counts, None if apart else several(by), options)
    except MptError as error:  # M3 has no parameters by condition, so drop the advice on them
        lines = error.message.split("\n")
        kept = lines[:1] + [line for line in lines[1:] if "across" not in line]
        raise MptError("\n".join(kept), error.place) from None
    size, step = len(batch.counts), max(_BLOCK_ROWS // batch.design.rows, 1)
    fits: list[M3Fit] = []
    for start in range(0, size, step):
        sets = np.arange(start, min(start + step, size))
        fits += _fit(batch, sets, options, part(progress, start, start + len(sets), size))
    telling = np.array([(fit.g2, fit.tree_g2) for fit in fits if fit.df]).reshape(-1, 2)
    progress(1, 1)
    return M3Fits(tuple(fits), counts, level, _contest(*telling.T) if each else None)


def _fit(batch: Batch, sets: np.ndarray, options: Options, progress: Progress) -> Iterator[M3Fit]:
    from scipy.special import chdtrc

    counts, trees = batch.counts[sets], batch.design.take(sets)
    tree, design = (
        solve(trees, counts, progress=part(progress, 0, 0.2)),
        M3Design(**trees.covariates),
    )
    best, rank = design.maximise(counts), design.rank(counts)
    g2 = design.g2(counts, best)
    g2, tree_g2 = (np.where(values < PERFECT, 0, values) for values in (g2, tree.g2))
    flags = _flags(counts, best, rank)
    free = flags == ""
    people = {
        at: members
        for at, index in enumerate(sets.tolist())
        if (members := batch.people.get(index)) and members.enough and not options.pool
    }
    se, cutoff = _uncertainty(design, tree, best, free, people, options.level)
    limits = np.full((*best.shape, 2), np.nan)
    if len(batch.counts) * len(PARAMETERS) <= MOST_INTERVALS:
        limits = design.limits(counts, best, cutoff)
    limits[flags == "not identified"] = np.nan
    numbers = np.dstack([np.where(free | (flags == "on a bound"), best, np.nan), se, limits])

    df, log_trials = tree.cells - rank, np.log(np.maximum(counts.sum(axis=(1, 2)), 1))
    expected = design.expected(counts, best)
    sound = (df > 0) & free.all(axis=1) & ~((expected > 0) & (expected < 5)).any(axis=(1, 2))
    for at, index in enumerate(sets.tolist()):
        rows = (map(none_if_nan, row) for row in numbers[at])
        estimates = {
            name: Estimate(value, error, lower, upper, flag)
            for name, (value, error, lower, upper), flag in zip(
                PARAMETERS, rows, flags[at].tolist(), strict=True
            )
        }
        members = None if options.pool else batch.people.get(index)
        stage = part(part(progress, 0.2, 1), at, at + 1, len(sets))
        yield M3Fit(
            label=batch.labels[index],
            estimates=estimates,
            g2=float(g2[at]),
            df=int(df[at]),
            p=float(chdtrc(df[at], g2[at])) if sound[at] and at not in people else None,
            aic=float(g2[at] + 2 * rank[at]),
            bic=float(g2[at] + log_trials[at] * rank[at]),
            tree_g2=float(tree_g2[at]),
            tree_aic=float(tree_g2[at] + 2 * tree.rank[at]),
            tree_bic=float(tree_g2[at] + log_trials[at] * tree.rank[at]),
            response_sets=int(counts[at].any(axis=1).sum()),
            people=len(people[at]) if at in people else 0,
            by_person=_each_person(members, tree.take([at]), stage) if members and df[at] else None,
        )


def _flags(counts: Floats, best: Floats, rank: np.ndarray) -> np.ndarray:
    """A word on each estimate that is not an ordinary one."""
    infinite = best > UNBOUNDED
    infinite[:, 0] &= counts[..., 1:].any(axis=(1, 2))  # without errors, a does not matter
    cases = {
        "not identified": rank[:, None] < len(PARAMETERS),
        "infinite": infinite,
        "not determined": infinite[:, ::-1],
        "on a bound": best == 0,
    }
    return np.select(list(cases.values()), list(cases), "")


def _uncertainty(
    design: M3Design,
    tree: Solved,
    best: Floats,
    free: np.ndarray,
    people: Mapping[int, People],
    level: float,
) -> tuple[Floats, Floats]:
    """Standard errors, and the rise in G² that ends each interval, by the rules for trees."""
    from scipy.special import stdtrit

    tail, slopes = (1 + level) / 2, gradients(best)
    information = design.information(tree.counts, best)
    # An activation on its bound is held there.
    held = np.linalg.pinv(information * free[:, None] * free[..., None], hermitian=True)
    se = np.sqrt(np.where(free, ((slopes @ held) * slopes).sum(axis=2), np.nan))
    cutoff = np.full(best.shape, NormalDist().inv_cdf(tail) ** 2)
    influences = design.centred(best) @ (np.linalg.pinv(information) @ slopes.mT)[:, None]
    expected = design.expected(tree.counts, best)
    for at, members in people.items():
        influence = (np.sqrt(expected[at])[..., None] * influences[at]).reshape(-1, len(PARAMETERS))
        classic = influence**2
        squares = (members.residuals(tree, at, expected[at]) @ influence) ** 2
        factor = ratio(squares.sum(axis=0), classic.sum(axis=0))
        se[at] *= np.sqrt(np.maximum(factor, 1))
        robust = factor * stdtrit(members.error_df(classic, squares), tail) ** 2
        cutoff[at] = np.maximum(cutoff[at], robust)
    return se, cutoff


def _each_person(people: People, tree: Solved, progress: Progress) -> Contest | None:
    """Summed counts of people who follow M3 do not follow it, so each is fitted alone."""
    counts = np.zeros((len(people), *tree.counts.shape[1:]))
    counts[people.person, people.row] = people.counts
    own = solve(tree.design, counts, progress=progress)
    design, counts = M3Design(**tree.design.covariates), counts[own.cells > own.rank]
    if len(counts) < 2:
        return None
    return _contest(design.g2(counts, design.maximise(counts)), own.g2[own.cells > own.rank])


def _contest(m3: Floats, tree: Floats) -> Contest | None:
    from scipy.special import stdtr

    if len(m3) < 2:
        return None
    lead = np.where(abs(tree - m3) > _TIE, tree - m3, 0)
    error = lead.std(ddof=1) / np.sqrt(len(lead))
    p = float(2 * stdtr(len(lead) - 1, -abs(lead.mean()) / error)) if error else None
    wins = int((lead > 0).sum()), int((lead < 0).sum())
    return Contest(len(lead), float(m3.sum()), float(tree.sum()), *wins, p)
