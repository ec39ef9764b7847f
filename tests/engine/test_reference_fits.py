"""The engine against the peers' answers in the reference cases."""

import csv
import json

import numpy as np
import pytest

import mpt_core as mpt
from mpt_core.engine import Design, examine, identify, maximise
from mpt_core.inference.fia import fia_penalty

CASES = [
    "arnold2013_2htsm",
    "arnold2013_encoding_hierarchical",
    "broeder2009_2htm",
    "broeder2009_2htm_ordered",
    "kuhlmann2011_2htsm4",
    "kw1998_joint",
    "kw1998_unrestricted",
    "kw1998_who_said_what",
    "rb1988_fig1",
    "rb1988_fig2",
    "retroact",
    "smith2011_prospective",
    "syllogisms_model1998",
]


def load(folder):
    model = mpt.read_model(folder / "model.eqn")
    for file in folder.glob("restrictions.txt"):
        model = model.restrict(file.read_text("utf-8"))
    rows = csv.DictReader((folder / "data.csv").read_text("utf-8").splitlines())
    counts = np.array([[[float(row[name]) for name in model.categories]] for row in rows])
    return model, counts, json.loads((folder / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_pooled_and_individual_fits(reference, case):
    model, counts, expected = load(reference / "cases" / case)
    answers = [expected["pooled"], *expected["individual"]]
    counts = np.concatenate([counts.sum(axis=0, keepdims=True), counts])[: len(answers)]
    design = Design(model)
    fit = maximise(design, counts)
    local, values = examine(design, counts, fit.x), design.parameters(fit.x)
    assert fit.converged.all()
    assert fit.g2 == pytest.approx([answer["g2"] for answer in answers], abs=1e-4)
    assert identify(design, design.trials(counts)).df[0] == answers[0]["df"]
    for row, answer in enumerate(answers):
        for column, name in enumerate(model.parameters):
            arbitrary = local.flat[row, column] or fit.spread[row, column] > 1e-3
            assert arbitrary == (name in answer["undetermined_parameters"])
            if not arbitrary:
                assert values[row, column] == pytest.approx(answer["estimates"][name], abs=1e-3)
                if se := (answer.get("standard_errors") or {}).get(name):
                    assert local.se[row, column] == pytest.approx(se, abs=1e-3)
    for test in expected["tests"]:
        restricted = maximise(Design(model.restrict(*test["restrictions"])), counts[:1])
        assert restricted.g2[0] == pytest.approx(test["g2"], abs=1e-4)


def test_the_lower_of_two_close_minima_is_found_from_any_seed_or_warm_start(reference):
    model, counts, expected = load(reference / "cases" / "broeder2009_2htm")
    design, row = Design(model), counts[6:7]
    worse = maximise(Design(model.restrict("Dn = 0")), row)
    trap = np.insert(worse.x, model.free_parameters.index("Dn"), 0, axis=1)
    for seed in range(20):
        for start in (None, trap):
            g2 = maximise(design, row, seed=seed, start=start).g2[0]
            assert g2 == pytest.approx(expected["individual"][6]["g2"], abs=1e-6)


@pytest.mark.parametrize("case", ["broeder2009_2htm", "broeder2009_2htm_ordered"])
def test_fia_penalties(reference, case):
    model, counts, expected = load(reference / "cases" / case)
    for answer in [expected["fia"], *expected["fia"]["variants"]]:
        design = Design(model.restrict(*answer["restrictions"]))
        penalty = fia_penalty(design, design.trials(counts.sum(axis=0)))
        assert penalty.value == pytest.approx(answer["penalty"], abs=0.02)
