import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mpt_core.expr import evaluate
from mpt_core.sampling import LARGEST_SEED, sample, uniforms

CHANCES = {"corr": 0.35, "other": 0.4, "npl": 0.25}
seeds = st.integers(0, LARGEST_SEED)


def test_draws_are_uniform_and_independent_across_trials_seeds_and_trees():
    draws = [evaluate(uniforms(seed, 10_000, tree), {}) for seed in (0, 1, 2) for tree in (0, 1)]
    assert min(stats.kstest(row, "uniform").pvalue for row in draws) > 0.001
    correlations = np.corrcoef([*draws, np.roll(draws[0], 1)])
    assert np.abs(correlations - np.eye(7)).max() < 0.04


def test_counts_vary_over_seeds_as_a_binomial_does():
    counts = [sample(CHANCES, 100, seed)["corr"] for seed in range(400)]
    assert abs(np.mean(counts) - 35) < 0.8
    assert abs(np.std(counts) - np.sqrt(100 * 0.35 * 0.65)) < 0.5


@given(seeds, st.integers(1, 500))
def test_one_more_trial_extends_the_sample(seed, trials):
    before, after = sample(CHANCES, trials, seed), sample(CHANCES, trials + 1, seed)
    assert sorted(after[name] - before[name] for name in CHANCES) == [0, 0, 1]


@given(seeds)
def test_moving_two_probabilities_leaves_the_third_count_alone(seed):
    before, after = (
        sample(CHANCES, 200, seed),
        sample({**CHANCES, "corr": 0.5, "other": 0.25}, 200, seed),
    )
    assert after["npl"] == before["npl"]
    assert after["corr"] >= before["corr"]


def test_an_empty_category_gets_no_trials():
    assert sample({"corr": 1, "other": 0, "npl": 0}, 10_000, 1) == {
        "corr": 10_000,
        "other": 0,
        "npl": 0,
    }
