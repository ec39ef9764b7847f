"""Is the default search ever worse than SciPy's from many starts? `python -m benchmarks.minima`.

The models are random and the counts sparse and simulated. A refit starts from another data set's
estimate, which is a poorer warm start than a bootstrap has.
"""

import numpy as np

from benchmarks.measuring import print_header, print_row
from benchmarks.random_models import RESTRICTIONS, random_model, reference_g2, sparse_counts
from mpt_core.engine import Design, maximise

MODELS, SETS, STARTS = 50, 4, 20
DIFFERENT = 1e-4


def main() -> None:
    """Print, for each kind of restriction, how the two searches' G² compare."""
    worse = "fit worse", "refit worse", "SciPy worse"
    print_header("restrictions", "data sets", *worse, "not converged")
    random = np.random.default_rng(2027)
    for kind, text in RESTRICTIONS.items():
        tally = np.zeros(4, dtype=int)
        for _ in range(MODELS):
            model = random_model(random)
            counts, design = sparse_counts(model, SETS, random), Design(model.restrict(text))
            fit = maximise(design, counts)
            refit = maximise(design, counts, start=fit.x[::-1])
            scipy = np.array(
                [reference_g2(design.model, row, STARTS, random) for row in counts[:, 0]]
            )
            gaps = np.array([fit.g2 - scipy, refit.g2 - scipy, scipy - fit.g2])
            tally += np.sum([*(gaps > DIFFERENT), ~(fit.converged & refit.converged)], axis=1)
        print_row(kind, MODELS * SETS, *tally)


if __name__ == "__main__":
    main()
