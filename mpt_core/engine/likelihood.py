"""The function to minimise: G²/2 of a batch of data sets, with its derivatives and an EM step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mpt_core.arrays import Floats, Indices
from mpt_core.engine.polynomials import FLOOR, NEVER, Point, Polynomials


class Derivatives(NamedTuple):
    """The misfit's gradient and Hessian, and the part of the Hessian that is never negative."""

    gradient: Floats
    hessian: Floats
    gauss_newton: Floats


@dataclass(frozen=True)
class Likelihood:
    """Counts and their shares of their trees, as (category, design row, batch)."""

    polynomials: Polynomials
    weights: Floats
    counts: Floats
    shares: Floats

    def take(self, rows: Indices) -> "Likelihood":
        """The likelihood of these rows of the batch."""
        weights = self.weights if self.weights.shape[2] == 1 else self.weights.take(rows, 2)
        return Likelihood(
            self.polynomials, weights, self.counts.take(rows, 2), self.shares.take(rows, 2)
        )

    def misfit(self, x: Floats) -> Floats:
        """G²/2, which is infinite where a response that was given has probability 0."""
        total: Floats = self.misfits(x).sum(axis=(0, 1))
        return total

    def misfits(self, x: Floats) -> Floats:
        """Each count's part of the misfit."""
        chances = Point(self.polynomials, self.weights, x).values
        parts = self.counts * np.log(self.shares / np.maximum(chances, FLOOR))
        parts[(chances < NEVER) & (self.counts > 0)] = np.inf
        return parts

    def derivatives(self, x: Floats) -> Derivatives:
        """The misfit's derivatives, which are right on the bounds too. Matrices are packed."""
        point = Point(self.polynomials, self.weights, x)
        chances, slopes = np.maximum(point.values, FLOOR), point.slopes()
        ratios = self.counts / chances
        outer = point.outer(slopes, np.sqrt(self.counts) / chances)
        return Derivatives(-point.gradient(slopes, ratios), outer - point.curvature(ratios), outer)

    def em_step(self, x: Floats) -> Floats:
        """Each parameter as the share of its expected uses that succeed."""
        point = Point(self.polynomials, self.weights, x)
        uses = point.uses(self.counts / np.maximum(point.values, FLOOR)).T
        successes = uses[:, : x.shape[1]]
        tries = successes + uses[:, x.shape[1] :]
        return np.divide(successes, tries, out=x.copy(), where=tries > NEVER)
