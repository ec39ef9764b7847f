import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpt_core import MptError, parse_model
from mpt_core.errors import NOWHERE
from mpt_core.expr import evaluate, parse, product, to_text, total
from mpt_core.model.expand import Expander


def expanded(text):
    expander, equation = Expander({"n"}), parse(text)
    expander.measure(equation, NOWHERE)
    return expander.expand(equation, NOWHERE)


@pytest.mark.parametrize(
    ("text", "branches"),
    [
        ("(1-b)*a*1/n", [["1-b", "a", "1/n"]]),
        ("a/n*b", [["a", "1/n", "b"]]),
        ("a*(1-1/n)", [["a", "1-1/n"]]),
        ("2*u*(1-u)", [["2", "u", "1-u"]]),
        ("(1-u)^2", [["1-u", "1-u"]]),
        ("u^0", [["1"]]),
        ("x*(d + (1-d)*g)", [["x", "d"], ["x", "1-d", "g"]]),
        ("1-(1-a)", [["a"]]),
        ("1-a*b", [["1-a"], ["a", "1-b"]]),
        ("1-a-(1-a)*b", [["1-a", "1-b"]]),
        ("1-a-b+a*b", [["1-b", "1-a"]]),
        ("1-u^2", [["1-u", "1-u"], ["u", "1-u", "2"]]),
        ("a-a/n", [["a", "1-1/n"]]),
        ("a-a", [["0"]]),
    ],
)
def test_branches_keep_the_written_order(text, branches):
    assert sorted([to_text(f) for f in path] for path in expanded(text)) == sorted(branches)


probabilities = st.recursive(
    st.sampled_from(["a", "b", "c", "0.25", "(1/n)"]),
    lambda inner: st.one_of(
        inner.map("(1-{})".format),
        inner.map("({}^2)".format),
        st.builds("({}*{})".format, inner, inner),
        st.builds("(a*{} + (1-a)*{})".format, inner, inner),
    ),
    max_leaves=4,
)


@given(probabilities)
def test_expanding_keeps_the_value_and_leaves_no_negative_factor(text):
    values = {"a": 0.3, "b": 0.55, "c": 0.9, "n": 3}
    branches = expanded(text)
    assert np.isclose(
        evaluate(total(map(product, branches)), values), evaluate(parse(text), values)
    )
    assert all(evaluate(factor, values) >= 0 for path in branches for factor in path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1-a-b", "three-way choice"),
        ("-a", "not a sum of branches"),
        ("a/k", "#! covariate k"),
        ("a^0.5", "whole number"),
        ("a^n", "whole number"),
        ("a*(1/0)", "not a finite number"),
        ("a/0", "divide by 0"),
    ],
)
def test_what_is_no_mpt_is_refused(text, message):
    with pytest.raises(MptError, match=message):
        expanded(text)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("*".join(f"(p{i} + (1-p{i}))" for i in range(200)), "20,000 branches"),
        ("(a + (1-a))^1e9", "20,000 branches"),
        ("t x a\n" * 20_001, "20,000 branches"),
        ("+".join(["a*b"] * 200_000), "20,000 branches"),
        ("a^1e12", "1,000,000 factors"),
        ("*".join(["a"] * 1_000_001), "1,000,000 factors"),
        ("".join(f"t{i} y p{i}\nt{i} n 1-p{i}\n" for i in range(2001)), "2,000 parameters"),
        ("(" * 101 + "a" + ")" * 101, "100 deep"),
    ],
    ids=range(8),
)
def test_a_limit_is_named(text, limit):
    with pytest.raises(MptError, match=limit):
        parse_model(text)
