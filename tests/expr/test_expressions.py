import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpt_core import MptError, limits
from mpt_core.errors import Place
from mpt_core.expr import Name, call, evaluate, names, parse, to_latex, to_mathml, to_text
from mpt_core.expr.functions import fixed, phrase, plain
from mpt_core.expr.nodes import as_expr

VALUES = {"a": 0.3, "r.1": 0.7, "lambda": 1.5, "b[few]": 0.2, "größe": 2.0}
expressions = st.recursive(
    st.sampled_from([*map(Name, VALUES), *map(as_expr, [1, 0.25, -2, 1e-7])]),
    lambda inner: st.builds(call, st.sampled_from("+-*/^"), inner, inner) | inner.map(lambda e: -e),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - 2 - 3", -4),
        ("8/4/2", 1),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("2**-1", 0.5),
        ("1 + 2*3", 7),
        ("(1 − a) × 2", 1.4),
        (".5e1", 5),
        ("0/0", 0),
    ],
)
def test_arithmetic(text, value):
    assert evaluate(parse(text), VALUES) == pytest.approx(value)


@given(expressions)
def test_printed_text_reads_back_with_the_same_value(expression):
    again = parse(to_text(expression))
    np.testing.assert_allclose(evaluate(again, VALUES), evaluate(expression, VALUES), rtol=1e-9)


@given(expressions)
def test_mathml_is_well_formed_and_latex_is_balanced(expression):
    ElementTree.fromstring(f"<math>{to_mathml(expression)}</math>")
    assert to_latex(expression).count("{") == to_latex(expression).count("}")


@given(st.text("ab1.()+-*/^ ,=[]$", max_size=14))
def test_any_text_parses_or_gets_our_error_with_a_column(text):
    try:
        assert parse(to_text(parse(text))) is not None
    except MptError as error:
        assert 1 <= error.place.column <= len(text) + 1


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("a*(1-b", 7, "closing bracket"),
        ("a*b)", 4, "closes nothing"),
        ("a b", 3, "operator"),
        ("a*0,5", 4, "point"),
        ("1-pnorm(x)", 3, "function"),
        ("a*", 3, "the end"),
    ],
)
def test_errors_point_at_their_place(text, column, words):
    with pytest.raises(MptError, match=words) as caught:
        parse(text, Place("m.eqn", 4, 11))
    assert str(caught.value).startswith(f"m.eqn, line 4, column {10 + column}:")


def test_brackets_nest_to_the_limit_and_no_further():
    def nested(depth):
        return "(1-" * depth + "a" + ")" * depth

    assert evaluate(parse(nested(limits.BRACKET_DEPTH)), VALUES) == pytest.approx(0.3)
    with pytest.raises(MptError, match="100 deep"):
        parse(nested(limits.BRACKET_DEPTH + 1))


def test_factors_keep_their_order():
    assert names(parse("z*(1-b)*a + b")) == ("z", "b", "a")
    assert to_latex(parse("D_A*(1/4)")) == r"D_{\mathrm{A}} \cdot \frac{1}{4}"


def test_equal_expressions_are_one_object_even_after_pickling():
    assert pickle.loads(pickle.dumps(parse("a*(1-b)"))) is Name("a") * (1 - Name("b"))


def test_names_stay_text_in_mathml():
    assert "<script>" not in to_mathml(parse("b[<script>]"))


def test_numbers_as_text():
    assert evaluate(fixed(0.125, 2), {}) == "0.13"
    assert evaluate(plain(1e-7), {}) == "0.0000001"
    assert evaluate(phrase("{who}: {x:1} of {n:n}", who="{x}", x=Name("a"), n=4), VALUES) == (
        "{x}: 0.3 of 4"
    )
