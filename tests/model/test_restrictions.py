import pickle
from itertools import permutations

import numpy as np
import pytest

from mpt_core.errors import MptError, Place
from mpt_core.expr import Name, evaluate, to_text
from mpt_core.model import Branch, Covariate, Model, Restriction, Tree


def binomials(*names):
    trees = [
        Tree(name, (Branch(f"{name}+", (Name(name),)), Branch(f"{name}-", (1 - Name(name),))))
        for name in names
    ]
    return Model(tuple(trees), (Covariate("n"),))


FOUR = binomials("a", "b", "c", "d")


@pytest.mark.parametrize(
    "text", ["a = b = c", "a = 1/4", "a < b <= 0.5", "a >= b > c", "b = s*a", "b = 1-a"]
)
def test_a_restriction_prints_as_it_was_written(text):
    model = pickle.loads(pickle.dumps(FOUR.restrict(text)))
    assert [str(restriction) for restriction in model.restrictions] == [text]
    assert model.trees == FOUR.trees


def test_other_spellings():
    written = FOUR.restrict("a==b;c≤d\r\n\n d ≥ .25").restrictions
    assert list(map(str, written)) == ["a = b", "c <= d", "d >= 0.25"]


@pytest.mark.parametrize(
    ("texts", "definitions", "orders"),
    [
        (["b = a", "c = b", "c = 1/4"], {"a": "1/4", "b": "1/4", "c": "1/4"}, ()),
        (["a = b", "b < c"], {"b": "a"}, (("a", "c"),)),
        (["a < b", "c > b", "c < d"], {}, (("a", "b"), ("b", "c"), ("c", "d"))),
        (["a < b < c", "a = c"], {"b": "a", "c": "a"}, ()),
        (["a <= b", "b <= a"], {"b": "a"}, ()),
        (["a < b", "b = 0"], {"a": "0", "b": "0"}, ()),
        (["b = s*a", "d = t*c", "s = t"], {"b": "a*s", "d": "c*s", "t": "s"}, ()),
        (["c = t*b", "b = s*a"], {"b": "a*s", "c": "a*s*t"}, ()),
        (["b = s*a", "a = b"], {"b": "a", "s": "1"}, ()),
    ],
)
def test_the_order_of_restrictions_never_matters(texts, definitions, orders):
    for shuffled in permutations(texts):
        model = FOUR.restrict(*shuffled)
        assert {name: to_text(e) for name, e in model.definitions.items()} == definitions
        assert model.space.orders == orders
        assert set(model.free_parameters) == set(model.parameters) - set(definitions)


def test_bounds_travel_along_an_order():
    bounds = FOUR.restrict("0.2 < a < b < c", "c = 0.7").space.bounds
    assert bounds == {"a": (0.2, 0.7), "b": (0.2, 0.7), "d": (0, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 0.5; b = 0.4; a = b", "contradiction"),
        ("a > 0.6; a < b < 0.5", "contradiction"),
        ("a < b; b < c; c < a", "circle"),
        ("a = 1.5", "constant from 0 to 1"),
        ("a = 1/0", "constant from 0 to 1"),
        ("a = 2*b", "product"),
        ("a = b + c", "product"),
        ("a < s*b", "cannot be compared"),
        ("a = s*b; b = t*a", "through itself"),
        ("a = s*b; a = t*c", "second product"),
        ("a = s*b; a < c", "Restrict its factors"),
        ("a = n", "set by the design"),
        ("a = s*bb", "no parameter named bb. Did you mean b?"),
        ("a = s", "no parameter named s"),
        ("0.5 = 0.5", "one side"),
        ("a", "not a restriction"),
        ("a =", "not a restriction"),
        ("a => b", "not a restriction"),
    ],
)
def test_bad_restrictions_are_refused(text, message):
    with pytest.raises(MptError, match=message):
        FOUR.restrict(text)


def test_too_long_an_order_is_refused():
    names = [f"p{i}" for i in range(201)]
    with pytest.raises(MptError, match="200 parameters at most"):
        binomials(*names).restrict(" < ".join(names))


def test_an_unknown_name_gets_a_suggestion_and_a_place():
    restriction = Restriction.parse("Dn = D0", Place("r.txt", 3))
    with pytest.raises(MptError, match=r"r.txt, line 3.*D0. Did you mean Do"):
        binomials("Do", "Dn").restrict(restriction)


def test_predictions_honour_restrictions():
    model = FOUR.restrict("a = b", "c = s*a", "d = 1/4")
    for given in ({"a": 0.8}, {"b": 0.8}, {"a": 0.8, "b": 0.8, "c": 0.4, "d": 0.25}):
        chances = model.predict(given | {"s": 0.5}, {"n": 1})
        assert [chances[f"{name}+"] for name in "abcd"] == [0.8, 0.8, 0.4, 0.25]
    with pytest.raises(MptError, match="break the restriction b = a"):
        model.complete({"a": 0.8, "b": 0.7, "s": 0.5})
    with pytest.raises(MptError, match="break the restriction a < b"):
        FOUR.restrict("a < b").complete({"a": 0.8, "b": 0.7, "c": 0, "d": 0})


@pytest.mark.parametrize(
    "text", ["a < b < c < d", "a < b < d; a < c < d", "0.2 < a < b; a < 0.5; b > 0.3; c = s*b"]
)
def test_coordinates_cover_the_restricted_space_and_no_more(text):
    model, random = FOUR.restrict(text), np.random.default_rng(0)
    cube = {name: random.uniform(-1, 2, 5000).clip(0, 1) for name in model.free_parameters}
    values = {name: evaluate(formula, cube) for name, formula in model.coordinates.items()}
    model.complete(values)
    for name, span in model.space.bounds.items():
        assert (values[name].min(), values[name].max()) == pytest.approx(span, abs=0.01)
