"""A tree, or a part of one, as nested steps: the form in which it is edited."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mpt_core.errors import MptError
from mpt_core.expr import Expr, Number
from mpt_core.model.model import Model
from mpt_core.model.outline import Node, outline
from mpt_core.model.parts import Branch, Tree

Path = tuple[int, ...]
"""The way from a root to a node: which child to take at each split."""

CERTAIN = Number(1.0)


class Spot(NamedTuple):
    """A node of a model: its tree's name, and the way to it."""

    tree: str
    path: Path = ()

    @property
    def parent(self) -> "Spot":
        """The split that leads here. A root is its own parent."""
        return Spot(self.tree, self.path[:-1])

    def child(self, index: int) -> "Spot":
        """One of the nodes that this one splits into."""
        return Spot(self.tree, (*self.path, index))


@dataclass(frozen=True)
class Subtree:
    """A leaf with its category, or a split with a share of the trials for each child."""

    category: str = ""
    shares: tuple[Expr, ...] = ()
    children: tuple["Subtree", ...] = ()

    def at(self, path: Path) -> "Subtree":
        """The part at the end of a path."""
        if not path:
            return self
        if not 0 <= path[0] < len(self.children):
            raise MptError("That node is no longer in the tree.")
        return self.children[path[0]].at(path[1:])

    def with_part(self, path: Path, part: "Subtree") -> "Subtree":
        """This subtree with another part at the end of a path."""
        if not path:
            return part
        children = list(self.children)
        children[path[0]] = self.at(path[:1]).with_part(path[1:], part)
        return replace(self, children=tuple(children))

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, "Subtree"]]:
        """Every part with its path, parents before their children."""
        yield path, self
        for index, child in enumerate(self.children):
            yield from child.walk((*path, index))

    def branches(self, above: tuple[Expr, ...] = ()) -> Iterator[Branch]:
        """A branch per leaf, from the top down."""
        if not self.children:
            yield Branch(self.category, above or (CERTAIN,))
        for share, child in zip(self.shares, self.children, strict=True):
            yield from child.branches((*above, share))


def subtree_of(model: Model, tree: Tree) -> Subtree | None:
    """A whole tree as nested steps, or None where its equations form no tree."""

    def nested(node: Node) -> Subtree:
        if not node.children:
            return Subtree(tree.branches[node.branches[0]].category)
        if len(node.children) == 1 and node.children[0].path[-1] is CERTAIN:
            return nested(node.children[0])
        shares = tuple(child.path[-1] for child in node.children)
        return Subtree("", shares, tuple(map(nested, node.children)))

    root = outline(model, tree)
    return nested(root) if root else None
