"""The multinomial distribution over the last axis."""

from mpt_core.arrays import Floats


def log_probability(counts: Floats, chances: Floats) -> Floats:
    """The log probability of the counts, with the coefficient, taking 0·log(0) as 0."""
    from scipy.special import gammaln, xlogy  # slow to import, and `mpt fit` must start fast

    cells = xlogy(counts, chances) - gammaln(counts + 1)
    result: Floats = gammaln(counts.sum(axis=-1) + 1) + cells.sum(axis=-1)
    return result
