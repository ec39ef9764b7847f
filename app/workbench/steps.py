"""The steps of the workbench, and the pages that each one shows."""

from dataclasses import dataclass
from importlib import import_module

from mpt_explorer.workbench.page import Page


@dataclass(frozen=True)
class Step:
    """An entry of the navigation."""

    title: str
    purpose: str
    pages: tuple[type[Page], ...]
    needs_counts: bool = False


def _pages(*names: str) -> tuple[type[Page], ...]:
    found = []
    for name in names:
        module, kind = name.split(":")
        try:
            found.append(getattr(import_module(f"mpt_explorer.workbench.{module}"), kind))
        except ModuleNotFoundError as error:
            if not f"mpt_explorer.workbench.{module}".startswith(error.name or "?"):
                raise
    return tuple(found)


STEPS = {
    "model": Step("Model", "choose or type", _pages("model_page:ModelPage")),
    "draw": Step("Draw", "edit the trees", _pages("draw.page:DrawPage")),
    "explore": Step("Explore", "move sliders", _pages("explore_page:ExplorePage")),
    "data": Step("Data", "add counts", _pages("data_page:DataPage")),
    "fit": Step(
        "Fit",
        "estimate and test",
        _pages("setup_page:SetupPage", "results.page:ResultsPage"),
        needs_counts=True,
    ),
    "bayes": Step("Bayes", "model people", _pages("bayes.page:BayesPage"), needs_counts=True),
    "plan": Step("Plan", "power, sample size", _pages("plan.page:PlanPage")),
}
