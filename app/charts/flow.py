"""One tree of a model with its probabilities as expressions in the controls."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mpt_core.expr import Expr, Name, Operand, names, product, substitute, total
from mpt_core.model import Model, Tree
from mpt_explorer.charts.style import category_label, colours


@dataclass(frozen=True, eq=False)
class Flow:
    """How trials flow down a tree.

    `values` gives the free parameters and covariates that are not settings of the same name.
    `written_as` gives the parameters that a drawing calls by another name.
    """

    model: Model
    tree: Tree
    values: Mapping[str, Operand] = field(default_factory=dict)
    written_as: Mapping[str, Expr] = field(default_factory=dict)

    def live(self, expression: Expr) -> Expr:
        """An expression of the model, in the controls."""
        if expression not in self._live:
            self._live[expression] = substitute(self.model.resolve(expression), self.values)
        return self._live[expression]

    @cached_property
    def _live(self) -> dict[Expr, Expr]:
        return {}  # a drawing asks for each factor many times

    @cached_property
    def paths(self) -> list[Expr]:
        """Each branch's probability."""
        return [product(map(self.live, branch.factors)) for branch in self.tree.branches]

    @cached_property
    def members(self) -> list[list[int]]:
        """For each category, the positions of its branches."""
        found: dict[str, list[int]] = {category: [] for category in self.tree.categories}
        for index, branch in enumerate(self.tree.branches):
            found[branch.category].append(index)
        return list(found.values())

    @cached_property
    def chances(self) -> list[Expr]:
        """Each category's probability."""
        return [total(self.paths[index] for index in members) for members in self.members]

    @property
    def title(self) -> str:
        """The event at the root."""
        return self.model.notes.trees.get(self.tree.name, self.tree.name)

    @cached_property
    def labels(self) -> list[str]:
        """What to call each category."""
        return [category_label(self.model, category) for category in self.tree.categories]

    @cached_property
    def colours(self) -> list[str]:
        """Each category's colour."""
        return colours(self.model, self.tree)

    def category_of(self, branch: int) -> int:
        """The position of the category that a branch ends in."""
        return self._categories[self.tree.branches[branch].category]

    @cached_property
    def _categories(self) -> dict[str, int]:
        return {category: index for index, category in enumerate(self.tree.categories)}

    # Subjects are what a user can point at: a control (by its key), a path or a category.

    def path_subject(self, branch: int) -> Hashable:
        """The subject that stands for one branch."""
        return self, branch

    def category_subject(self, category: int) -> Hashable:
        """The subject that stands for one category."""
        return "category", self.tree.name, category

    def owners(self, branch: int) -> list[Hashable]:
        """The branch's own subject and its category's."""
        return [self.path_subject(branch), self.category_subject(self.category_of(branch))]

    def needs(self, branch: int) -> tuple[str, ...]:
        """The controls of the parameters that must succeed for the branch to be taken."""
        factors = self.tree.branches[branch].factors
        successes = [f for f in factors if isinstance(f, Name) and f.name in self.model.parameters]
        return names(*map(self.live, successes))

    def uses(self) -> Iterator[tuple[str, Hashable]]:
        """Pairs of a control and the subject of a path that depends on it."""
        for branch, path in enumerate(self.paths):
            for name in names(path):
                yield name, self.path_subject(branch)
