"""Measures of fit beside G²."""

from dataclasses import dataclass

import numpy as np

from mpt_core.arrays import Floats, ratio
from mpt_core.inference.solved import Solved, deviance


@dataclass(frozen=True, eq=False)
class Measures:
    """Each array has a value per data set."""

    trials: Floats
    x2: Floats
    kernel: Floats
    log_likelihood: Floats
    aic: Floats
    bic: Floats


def measure(fit: Solved) -> Measures:
    """Pearson's X², the log-likelihood without and with its coefficients, AIC and BIC."""
    from scipy.special import gammaln

    counts, trials = fit.counts, fit.counts.sum(axis=(1, 2))
    x2 = ratio((counts - fit.expected) ** 2, fit.expected).sum(axis=(1, 2))
    kernel = (deviance(counts, fit.trials[..., fit.design.tree_of]) - fit.g2) / 2
    coefficients = gammaln(fit.trials + 1).sum(axis=(1, 2)) - gammaln(counts + 1).sum(axis=(1, 2))
    return Measures(
        trials=trials,
        x2=np.where(np.isinf(fit.g2), np.inf, x2),
        kernel=kernel,
        log_likelihood=kernel + coefficients,
        aic=fit.g2 + 2 * fit.rank,
        bic=fit.g2 + fit.rank * np.log(np.maximum(trials, 1)),
    )
