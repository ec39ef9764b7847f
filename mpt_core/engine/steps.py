"""Newton steps that stay inside a region (Nocedal & Wright, 2006, chapters 10 and 16)."""

from contextlib import suppress

import numpy as np

from mpt_core.arrays import Flags, Floats, Indices
from mpt_core.engine.likelihood import Derivatives
from mpt_core.engine.region import Region

_TIGHT = 1e-9
_ROUNDING = 1e-14  # no step this short changes the misfit, so a bound this near is reached
_BOUND_PASSES = 4
_MANY = 100  # from so many matrices on, array arithmetic factors them as fast as LAPACK


class Orders:
    """The linear constraints `matrix @ x >= limit` on the parameters that are in an order.

    Bounds alone are met by holding a parameter, but these need a quadratic program.
    """

    def __init__(self, pairs: Indices, free: int) -> None:
        self.members = np.unique(pairs) if len(pairs) else pairs[:, 0]
        self.unordered = np.ones(free, dtype=bool)
        self.unordered[self.members] = False
        self.pairs = len(pairs)
        below, above, member = (
            (columns[:, None] == np.arange(free)).astype(float)
            for columns in (*pairs.T, self.members)
        )
        self.matrix = np.concatenate([above - below, member, -member])

    def slack(self, x: Floats, region: Region) -> Floats:
        """How far `x` is from breaking each constraint."""
        if not self.pairs:
            return x[:, :0]
        ends = (x - region.low)[:, self.members], (region.high - x)[:, self.members]
        slack: Floats = np.concatenate([x @ self.matrix[: self.pairs].T, *ends], axis=1)
        return np.maximum(slack, 0)

    def solve(self, curvature: Floats, gradient: Floats, slack: Floats, active: Flags) -> Floats:
        """The step to the least point of a quadratic, by the primal active-set method.

        `active` marks constraints that are tight at the outset, and is updated in place.
        """
        if not self.pairs:
            return np.asarray(np.linalg.solve(curvature, -gradient[..., None])[..., 0], float)
        (size, free), matrix = gradient.shape, self.matrix
        scale = _diagonal(curvature).max(axis=1, keepdims=True)
        curvature, gradient = curvature / scale[..., None], gradient / scale
        step, rows = np.zeros((size, free)), np.arange(size)
        for _ in range(3 * len(matrix)):
            held = active[rows]
            target, multipliers = self._on_face(curvature[rows], gradient[rows], slack[rows], held)
            move = target - step[rows]
            closing = -move @ matrix.T
            room = np.maximum(slack[rows] + step[rows] @ matrix.T, 0)
            noise = 1e-12 * (1 + abs(move).max(axis=1, keepdims=True))
            blocks = ~held & (closing > room + noise)
            reach = np.divide(room, closing, out=np.ones_like(room), where=blocks)
            step[rows] += reach.min(axis=1, keepdims=True) * move
            blocked = blocks.any(axis=1)
            changed = blocked | (multipliers.min(axis=1) < -1e-13)
            which = np.where(blocked, reach.argmin(axis=1), multipliers.argmin(axis=1))
            rows = rows[changed]
            active[rows, which[changed]] = blocked[changed]
            if not len(rows):
                break
        return step

    def _on_face(
        self, curvature: Floats, gradient: Floats, slack: Floats, held: Flags
    ) -> tuple[Floats, Floats]:
        """The best step that makes the held constraints equalities, and their multipliers."""
        (size, free), used = gradient.shape, np.flatnonzero(held.any(axis=0))
        multipliers, held = np.zeros(held.shape), held[:, used]
        system = np.zeros((size, free + len(used), free + len(used)))
        system[:, :free, :free] = curvature
        system[:, free:, :free] = self.matrix[used] * held[..., None]
        system[:, :free, free:] = -system[:, free:, :free].mT
        _diagonal(system)[:, free:] = np.where(held, 1e-14, 1)
        sides = np.concatenate([-gradient, -slack[:, used] * held], axis=1)
        solution = np.asarray(np.linalg.solve(system, sides[..., None])[..., 0], float)
        multipliers[:, used] = solution[:, free:]
        return solution[:, :free], multipliers


def newton_step(
    x: Floats, slopes: Derivatives, damping: Floats, region: Region, orders: Orders, active: Flags
) -> tuple[Floats, Floats]:
    """A step within the region, and the fall in G² that is left to gain if all goes well."""
    gradient, slack = slopes.gradient, orders.slack(x, region)
    down, up = region.low - x, region.high - x
    pressed = ((down > -_ROUNDING) & (gradient >= 0)) | ((up < _ROUNDING) & (gradient <= 0))
    held = pressed & orders.unordered
    active &= slack < _TIGHT
    curvature = _curvature(slopes, damping, held, orders.matrix * active[..., None])
    step = orders.solve(curvature, np.where(held, 0, gradient), slack, active)
    gain = -(gradient * step).sum(axis=1)
    # A parameter that would cross its bound stops there, and the others step again.
    for _ in range(_BOUND_PASSES):
        crossing = ((step < down) | (step > up)) & orders.unordered
        if not crossing.any():
            break
        step, rows = np.minimum(np.maximum(step, down), up), np.flatnonzero(crossing.any(axis=1))
        held |= crossing
        stopped, matrices, tight = held[rows], curvature[rows], active[rows]
        moved = step[rows] * stopped
        pull = gradient[rows] + (matrices @ moved[..., None])[..., 0]
        rest = orders.solve(_without(matrices, stopped), pull * ~stopped, slack[rows], tight)
        step[rows], active[rows] = np.where(stopped, moved, rest), tight
    return np.minimum(np.maximum(step, down), up), gain


def _curvature(slopes: Derivatives, damping: Floats, held: Flags, ties: Floats) -> Floats:
    """The damped Hessian where it is positive definite, and Gauss–Newton's matrix elsewhere."""
    seen, full = _diagonal(slopes.gauss_newton), _diagonal(slopes.hessian)
    sizes = np.maximum(seen, abs(full)) + 0.1 * abs(slopes.gradient)
    largest = np.where(held, 0, sizes).max(axis=1, keepdims=True)
    ridge = damping[:, None] * sizes + 1e-14 * largest + 1e-10
    curvature = _without(slopes.hessian, held)
    _diagonal(curvature)[...] += ridge
    if ties.size:  # The Hessian need be positive only along the ties, so stiffen it across them.
        curvature += (ties.mT * (abs(ties) @ sizes[..., None]).mT) @ ties
    if len(rows := np.flatnonzero(~_positive_definite(curvature))):
        safe = _without(slopes.gauss_newton[rows], held[rows])
        _diagonal(safe)[...] += (ridge + np.maximum(full - seen, 0))[rows]
        curvature[rows] = safe
    return curvature


def _positive_definite(matrices: Floats) -> Flags:
    if len(matrices) < _MANY:
        with suppress(np.linalg.LinAlgError):  # which does not say for which matrices
            np.linalg.cholesky(matrices)
            return np.ones(len(matrices), dtype=bool)
        if len(matrices) == 1:
            return np.zeros(1, dtype=bool)
        if len(matrices) < matrices.shape[1]:
            return np.concatenate([_positive_definite(one[None]) for one in matrices])
    lower = matrices.transpose(1, 2, 0).copy()
    with np.errstate(all="ignore"):
        for j in range(len(lower)):
            column = lower[j:, j]
            column -= np.einsum("ikb,kb->ib", lower[j:, :j], lower[j, :j])
            column /= np.sqrt(column[0])
    return np.asarray(lower[-1, -1] > 0)  # a failure anywhere leaves NaN here


def _without(matrices: Floats, held: Flags) -> Floats:
    """The matrices with the rows and columns of held parameters as in the identity."""
    kept = matrices.copy()
    if held.any():
        kept[held] = kept.mT[held] = 0
        _diagonal(kept)[held] = 1
    return kept


def _diagonal(matrices: Floats) -> Floats:
    """A view that can be written to, of matrices that lie contiguous in memory."""
    return matrices.reshape(len(matrices), -1)[:, :: matrices.shape[1] + 1]
