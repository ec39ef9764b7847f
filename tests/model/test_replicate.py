import pytest

import mpt_core as mpt
from mpt_core.data.conditions import over_conditions
from mpt_core.formats.convert import write_model

TWO = mpt.catalog.model("2htm").restrict("Dn = Do")


def test_parameters_are_indexed_and_restrictions_carried():
    model = mpt.replicate(TWO, ["few", "very many"], shared=["g"])
    assert model.free_parameters == ("Do[few]", "g", "Do[very many]")
    assert list(map(str, model.restrictions)) == [
        "Dn[few] = Do[few]",
        "Dn[very many] = Do[very many]",
    ]
    predicted = model.predict({"Do[few]": 0.5, "Do[very many]": 0.0, "g": 0.6})
    assert (predicted["hit[few]"], predicted["hit[very many]"]) == pytest.approx((0.8, 0.6))
    assert model.notes.meanings["Do[few]"].endswith("(few)")
    assert mpt.parse_model(write_model(model)) == model


@pytest.mark.parametrize("levels", [["a#1", "b]"], ["a;b", "x: y, z"], ['"', ""], [1, 2.5]])
def test_any_name_of_a_condition_survives_a_file(levels):
    model = mpt.replicate(TWO, levels)
    assert mpt.parse_model(write_model(model)) == model


@pytest.mark.parametrize(
    ("conditions", "shared", "message"),
    [
        (["a", "a"], (), "different conditions"),
        ("ab", (), "different conditions"),
        (["a", "b"], ["G"], "Did you mean g"),
        (range(700), (), "2,000 parameters"),
    ],
)
def test_bad_arguments(conditions, shared, message):
    with pytest.raises(mpt.MptError, match=message):
        mpt.replicate(TWO, conditions, shared)


def spread(**labels):
    counts = {"hit": [1, 2, 3, 4], "miss": 5, "cr": 6, "fa": 7}
    return over_conditions(TWO, mpt.read_counts(labels | counts, TWO), "cond")[1]


def test_within_people_each_person_has_one_row():
    counts = spread(id=[1, 1, 2, 2], cond=list("abba"))
    assert counts.values.tolist() == [[1, 5, 6, 7, 2, 5, 6, 7], [4, 5, 6, 7, 3, 5, 6, 7]]
    assert (counts.person, counts.conditions) == ("id", ())


@pytest.mark.parametrize("ids", [{}, {"id": [1, 2, 3, 4]}])
def test_between_people_rows_stay_apart(ids):
    counts = spread(**ids, cond=list("aabb"))
    assert counts.values[:, [0, 4]].tolist() == [[1, 0], [2, 0], [0, 3], [0, 4]]


def test_totals_become_one_row_as_in_the_published_joint_model(reference):
    example = mpt.catalog.example("who_said_what")
    _, counts = over_conditions(example.model, example.counts, "distractors")
    case = reference / "cases" / "kw1998_joint"
    joint = mpt.read_counts(case / "data.csv", mpt.read_model(case / "model.eqn"))
    for name, count in zip(joint.categories, joint.values[0], strict=True):
        level, label = name.split("_", 1)
        assert counts.values[:, counts.categories.index(f"{label}[{level}]")].tolist() == [count]
