import pytest

from mpt_core import MptError, parse_model

OLD = "old hit Do\nold hit (1-Do)*g\nold miss (1-Do)*(1-g)\n"


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("new fa g\n", r"line 4: The tree new sums to 0.5, not 1 \(0.5 too little\) where g = 0.5"),
        ("new fa g\nnew cr 1-g\nnew cr 1-g", r"0.5 too much.*repeated"),
        ("new fa g\nnew cr 1-G", "appears for g and G: look for a misspelt name"),
        ("new fa g\nnew cr g", "tree new sums to"),  # right at g = 0.5 only
        ("new a 0.33\nnew b 0.33\nnew c 0.33", "1/3, not 0.33"),
    ],
)
def test_the_tree_and_the_gap_are_named(new, message):
    with pytest.raises(MptError, match=message):
        parse_model(OLD + new)


def test_a_restriction_does_not_hide_a_wrong_tree():
    with pytest.raises(MptError, match="sums to"):
        parse_model("#! restrict a = b\nt y a\nt n 1-b")


def test_tied_covariates_are_checked_at_their_start_values():
    equations = "t y d\nt y (1-d)*right\nt n (1-d)*wrong"
    parse_model("#! covariate right = 0.2\n#! covariate wrong = 0.8\n" + equations)
    with pytest.raises(MptError, match=r"sums to 0\.95"):
        parse_model("#! covariate right = 0.2\n#! covariate wrong = 0.7\n" + equations)


def test_a_start_value_does_not_hide_a_wrong_formula():
    with pytest.raises(MptError, match="sums to"):
        parse_model("#! covariate n = 2, whole from 1\nt y d\nt y (1-d)/n\nt n (1-d)/n")
