import pytest

import mpt_core as mpt
from mpt_core.expr import to_text
from mpt_core.model.outline import outline


def shape(*equations):
    model = mpt.parse_model("\n".join(f"t c{i} {text}" for i, text in enumerate(equations)))

    def written(node):
        return [(to_text(child.path[-1]), *written(child)) for child in node.children]

    root = outline(model, model.trees[0])
    return root and written(root)


@pytest.mark.parametrize("name", mpt.catalog.names())
def test_every_catalog_tree_has_one_leaf_per_branch(name):
    model = mpt.catalog.model(name)
    for tree in model.trees:
        leaves = [node for node in outline(model, tree).descendants() if not node.children]
        assert {n.branches[0]: n.path for n in leaves} == {
            i: b.factors for i, b in enumerate(tree.branches)
        }


def test_factors_in_another_order_are_the_same_tree():
    assert shape("d", "g*(1-d)", "(1-d)*(1-g)") == [("d",), ("1-d", ("g",), ("1-g",))]


def test_equal_constants_are_separate_edges():
    assert shape("d", "(1-d)*0.5", "(1-d)*0.5") == [("d",), ("1-d", ("0.5",), ("0.5",))]


def test_equations_with_no_common_first_step_form_no_tree():
    assert shape("a*(1-b)", "b*(1-c)", "c*(1-a)", "a*b*c", "(1-a)*(1-b)*(1-c)") is None
