import numpy as np
import pytest
from scipy import optimize, stats

import mpt_core as mpt

SPAN = mpt.catalog.model("span")


def test_designs_are_ranked_and_reach_their_power():
    plan = mpt.plan_span(n_other=2, set_size=3, most_lures=5, sets=[(1, 1), (2, 5)], samples=400)
    needs = [max(each.trials for each in d.outcomes.values()) for d in (*plan.designs, plan.own)]
    assert needs == sorted(needs)
    weakest = [min(each.rejected.value for each in d.outcomes.values()) for d in plan.designs]
    assert weakest == pytest.approx([0.81] * 5, abs=0.06)

    others, lures = np.array([1, 2]), np.array([1, 5])
    by_tree = np.transpose(
        [*SPAN.predict({"Pi": 0.5, "Pb": 0.5}, {"n_other": others, "n_npl": lures}).values()]
    )

    def by_m3(a, c):
        return np.transpose([np.full(2, 0.1 + a + c), others * (0.1 + a), lures * 0.1])

    nearest = optimize.minimize(
        lambda x: 2 * stats.entropy(by_tree, by_m3(*x), axis=1).sum(),
        [0.1, 0.3],
        method="Nelder-Mead",
        tol=1e-9,
    )
    assert plan.own.outcomes["tree"].noncentrality == pytest.approx(nearest.fun, rel=1e-4)


def test_one_response_set_is_no_design():
    plan = mpt.plan_span(n_other=1, set_size=2, most_lures=2, sets=[(1, 5)], samples=0)
    assert plan.own.trials is None and "one response set never can" in " ".join(str(plan).split())
