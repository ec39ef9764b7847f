"""How the page refers to a node, and where the arrow keys lead from one."""

import re

from mpt_core.errors import MptError
from mpt_core.model import Model
from mpt_core.model.editing.subtree import Spot, Subtree

Address = tuple[int, ...]
"""A tree's position and then the path in it. Unlike a name, it outlasts a renaming."""


def node_id(address: Address) -> str:
    """The id of a node's element."""
    return "-".join(["node", *map(str, address)])


def address_of(node: str) -> Address:
    """The address in a node's id."""
    if not re.fullmatch(r"node(-[0-9]{1,5})+", node):
        raise MptError("That is not a node.")
    return tuple(map(int, node.split("-")[1:]))


def spot_of(model: Model, address: Address) -> Spot:
    """The node as the editing operations know it."""
    if address[0] >= len(model.trees):
        raise MptError("That tree is no longer in the model.")
    return Spot(model.trees[address[0]].name, address[1:])


def nearest(address: Address, root: Subtree) -> Address:
    """The node itself or, once an edit or an undo has removed it, its last ancestor."""
    for depth, way in enumerate(address[1:], start=1):
        if way >= len(root.children):
            return address[:depth]
        root = root.children[way]
    return address


def moved(address: Address, key: str, root: Subtree, trees: int) -> Address:
    """Where an arrow key leads. Past a tree's first or last way lies the next tree."""
    *above, way = address
    if key == "ArrowRight":
        return nearest((*address, 0), root)
    if key == "ArrowUp" and way:
        return (*above, way - 1)
    if key != "ArrowDown":
        return tuple(above) or address
    for depth in reversed(range(len(address))):
        ways = len(root.at(address[1:depth]).children) if depth else trees
        if address[depth] + 1 < ways:
            return (*address[:depth], address[depth] + 1)
    return address
