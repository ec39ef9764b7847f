"""The Plan step."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from markupsafe import Markup

import mpt_core as mpt
from mpt_core import Model, MptError, span
from mpt_core.checks import listed
from mpt_core.inference.options import several
from mpt_core.inference.results import Fit
from mpt_core.inference.wording.verdicts import ALPHA
from mpt_core.planning.power import Power
from mpt_core.planning.recovery import Recovery
from mpt_core.planning.span_plan import SpanPlan
from mpt_explorer.charts.results import plans, response_sets
from mpt_explorer.charts.results.sheet import Chart
from mpt_explorer.pages.any_model import setting_keys, start_values
from mpt_explorer.workbench.explore_page import ExplorePage, Sliders
from mpt_explorer.workbench.fit_call import Fitted
from mpt_explorer.workbench.plan.choices import Plan, PlanChoices
from mpt_explorer.workbench.results import meaning
from mpt_explorer.workbench.results.explorer_link import known_values
from mpt_explorer.workbench.results.fit_sections import Focus
from mpt_explorer.workbench.results.presentation import (
    Presentation,
    Section,
    file_stem,
    illustrated,
    opening,
)
from mpt_explorer.workbench.results.rival import is_span
from mpt_explorer.workbench.results.runner import Runner
from mpt_explorer.workbench.results.script import plan_script

_JOBS = {"power": "Power", "recover": "Recovery", "plan_span": "Response sets"}


class PlanPage(Runner[PlanChoices]):
    """True values and a study's size go in; its power or its precision comes out."""

    name = "plan"
    kind = PlanChoices

    def _plan(self) -> Plan:
        model, choices = self.bench.analysis.model, self.choices
        if choices.question == "plan_span" and not is_span(model):
            choices = choices.but(question="power")
        return Plan(model, choices, start_values(model) | self._explored(model))

    def _explored(self, model: Model) -> dict[str, float]:
        """Where the sliders of the Explore step were left."""
        sliders = ExplorePage(self.bench).saved(Sliders).values
        return {name: sliders[key] for name, key in setting_keys(model).items() if key in sliders}

    def inputs(self) -> object:
        """The model, and the choices with the values that stand in for those left alone."""
        plan = self._plan()
        return plan.model, plan.choices, plan.parameters, plan.covariates

    def render(self) -> Markup:
        """The choices beside the result."""
        plan, fitted = self._plan(), self.bench.fitted
        return self.fill(
            "plan/page.html",
            plan=plan,
            choices=plan.choices,
            is_span=is_span(plan.model),
            has_fit=bool(fitted and isinstance(fitted.result, Fit)),
        )

    def on_enter(self, field: Literal["values", "trials"], name: str, text: str) -> None:
        """Set a true value, a covariate or a tree's trials. A slider makes no step to undo."""
        self.save(self.choices.but(**{field: getattr(self.choices, field) | {name: text}}))

    def on_all_trials(self, text: str) -> None:
        """Give every tree the same trials."""
        self.save(
            self.choices.but(trials=dict.fromkeys(self._plan().trials, text)), "set the trials"
        )

    def on_from_explorer(self) -> None:
        """Follow the explorer's sliders again."""
        self.save(self.choices.but(values={}), "take the explorer's values")
        self.bench.say("The true values are those of the explorer.")

    def on_share(self, parameter: str, ticked: bool) -> None:
        """Say whether a parameter is the same in every condition."""
        share = [name for name in self.choices.share if name != parameter] + [parameter] * ticked
        self.save(self.choices.but(share=share), "change a choice")

    def on_from_fit(self) -> None:
        """Plan a study like the last fit's: its estimates, conditions, size and first test."""
        fitted = self.bench.fitted
        if not fitted or not isinstance(fit := fitted.result, Fit):
            raise MptError("There is no fit to all the data to take values from.")
        known = {name: e.estimate for name, e in fit.estimates.items() if e.estimate is not None}
        known |= known_values(fit, Focus().row_in(fit))
        then = fitted.analysis
        people, trials = _size(fitted)
        self.save(
            self.choices.but(
                values=self.choices.values | _as_typed(known),
                conditions=", ".join(then.levels(then.across) if then.across else []),
                share=then.shared,
                people=str(people),
                trials={tree: str(count) for tree, count in trials.items()},
                test=self.choices.test or "".join(test.hypothesis for test in fit.tests[:1]),
            ),
            "take the last fit's values",
        )
        said = "The true values and the study's size are those of the last fit."
        if lacking := [name for name in self._plan().parameters if name not in known]:
            said += f" It has none for {listed(lacking)}: set these yourself."
        if fit.homogeneity and fit.homogeneity.p < ALPHA:
            said += " Its people differ, so set “SD between people” too."
        self.bench.say(said, offers_undo=True)

    def on_run(self) -> None:
        """Start the computation that the question asks for."""
        plan, stem = self._plan(), file_stem(self.bench.analysis.model_name)
        question, (study, keywords) = plan.choices.question, plan.call()

        def present(found: Any) -> Presentation:
            report = found.report()
            findings, rest = opening(report.blocks)
            headline, charts = _shown(found)
            return Presentation(
                name=f"{stem}-{file_stem(_JOBS[question])}",
                title=report.title,
                headline=headline,
                findings=findings,
                sections=[Section("Figures and tables", lambda: illustrated(rest, charts))],
                result=found,
                models={"The model": study.fitted if study else span.TREE},
                script=partial(plan_script, question, study, keywords),
            )

        work = partial(getattr(mpt, question), *([study] if study else []), **keywords)
        self.start(_JOBS[question], work, present)


def _size(fitted: Fitted) -> tuple[int, dict[str, int]]:
    """A fit's people in each condition, and one person's trials in each tree, on average."""
    analysis = fitted.analysis
    counts = analysis.counts
    if analysis.data_set:
        counts = counts.select([analysis.data_set - 1])
    across = several(analysis.across)
    conditions = int(counts.groups(*across).max()) + 1
    if counts.person:
        people = int(counts.groups(counts.person, *across).max()) + 1
    else:  # rows that differ in their covariates alone are one person's
        people = round(len(counts) / (counts.groups(*counts.covariates).max() + 1))
    people = max(round(people / conditions), 1)
    return people, {
        tree: round(counts.values[:, cells].sum() / (people * conditions))
        for tree, cells in analysis.model.tree_slices.items()
    }


def _as_typed(values: Mapping[str, float]) -> dict[str, str]:
    return {name: f"{round(value, 3):g}" for name, value in values.items()}


def _shown(found: Power | Recovery | SpanPlan) -> tuple[str, list[Chart]]:
    """A result's headline and its figures."""
    if isinstance(found, Power):
        return meaning.of_power(found), [*plans.power(found)]
    if isinstance(found, Recovery):
        return meaning.of_recovery(found), [plans.recovery(found)]
    return meaning.of_span_plan(found), [response_sets.planned(found)]
