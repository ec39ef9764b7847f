"""The Plan step's controls, and the study that they describe."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from mpt_core import Model, MptError, Study, replicate
from mpt_core.model.replicate import without_condition
from mpt_explorer.workbench.records import Record
from mpt_explorer.workbench.results.runner import number, whole

Question = Literal["power", "recover", "plan_span"]
"""Each is the name of the function that answers it."""

_TRIALS = "500"  # with few, each simulated study would need a bootstrap of its own


class PlanChoices(Record):
    """What was typed. A parameter, covariate or tree that has no entry takes its usual value."""

    question: Question = "power"
    values: dict[str, str] = Field(default_factory=dict)
    """Of parameters and covariates."""
    trials: dict[str, str] = Field(default_factory=dict)
    people: str = "1"
    sd: str = "0"
    conditions: str = ""
    share: tuple[str, ...] = ()
    test: str = ""
    set_size: str = "6"
    most_lures: str = "12"
    sets: str = ""
    alpha: str = "0.05"
    target: str = "0.8"
    samples: str = "1000"
    seed: str = "0"


@dataclass(frozen=True)
class Plan:
    """The choices for one model. `usual` holds a value for each free parameter and covariate."""

    model: Model
    choices: PlanChoices
    usual: Mapping[str, float]

    @cached_property
    def conditions(self) -> list[str]:
        """The groups of people. The question about M3 has none."""
        names = [] if self.choices.question == "plan_span" else self.choices.conditions.split(",")
        return [name.strip() for name in names if name.strip()]

    @cached_property
    def share(self) -> list[str]:
        """The parameters that are the same in all conditions."""
        ticked = [name for name in self.model.free_parameters if name in self.choices.share]
        return ticked if self.conditions else []

    @cached_property
    def fitted(self) -> Model:
        """The model, once for each condition if there are several."""
        with suppress(MptError):  # faulty conditions are refused at the run, and stay editable
            return replicate(self.model, self.conditions, self.share)
        return self.model

    @cached_property
    def parameters(self) -> dict[str, str]:
        """The true value of each free parameter. `b[few]` starts from that of `b`."""
        return {name: self._value(name) for name in self.fitted.free_parameters}

    @cached_property
    def covariates(self) -> dict[str, str]:
        """Each covariate's value, or several of them."""
        return {each.name: self._value(each.name) for each in self.model.covariates}

    @cached_property
    def trials(self) -> dict[str, str]:
        """One person's trials in each tree."""
        return {tree: self.choices.trials.get(tree, _TRIALS) for tree in self.model.tree_slices}

    def _value(self, name: str) -> str:
        stem = name if name in self.usual else without_condition(name)[0]
        typed = self.choices.values
        return typed.get(name, typed.get(stem, f"{self.usual.get(stem, 0.5):.6g}"))

    def call(self) -> tuple[Study | None, dict[str, Any]]:
        """The study, if the question has one, and the keywords of the question's function."""
        choices = self.choices
        keywords: dict[str, Any] = {
            "samples": whole("The number of simulated studies", choices.samples),
            "seed": whole("The seed", choices.seed),
        }
        if choices.question != "recover":
            keywords["alpha"] = number("Alpha", choices.alpha)
            keywords["target"] = number("The power to aim for", choices.target)
        if choices.question == "plan_span":
            return None, self._span_keywords() | keywords
        if choices.question == "power":
            if not choices.test.strip("; "):
                raise MptError(f"Give a restriction to test, such as {self.example_test}.")
            keywords = {"test": choices.test, **keywords}
        return self._study(), keywords

    @property
    def example_test(self) -> str:
        """A restriction that could be tested."""
        free = self.fitted.free_parameters
        copies = [
            name for name in free if without_condition(name)[0] == without_condition(free[0])[0]
        ]
        return " = ".join(copies[:2]) if copies[1:] else f"{free[-1] if free else 'a'} = 0.5"

    def _study(self) -> Study:
        return Study(
            self.model,
            {name: number(name, text) for name, text in self.parameters.items()},
            {tree: whole(f"The trials of {tree}", text) for tree, text in self.trials.items()},
            people=whole("The number of people", self.choices.people),
            covariates={name: _numbers(name, text) for name, text in self.covariates.items()},
            conditions=tuple(self.conditions),
            share=tuple(self.share),
            sd=number("The SD between people", self.choices.sd),
        )

    def _span_keywords(self) -> dict[str, Any]:
        choices, pairs = self.choices, re.split(r"[,;]", self.choices.sets)
        sets = [pair.split("+") for pair in pairs if pair.strip()]
        if any(len(pair) != 2 for pair in sets):
            raise MptError("Write each response set as other items + lures: 4 + 5, 1 + 10.")
        return {
            **{name: number(name, text) for name, text in self.parameters.items()},
            **{name: whole(f"Here, {name}", text) for name, text in self.covariates.items()},
            "set_size": whole("The set size", choices.set_size),
            "most_lures": whole("The most lures", choices.most_lures),
            "sets": [[whole("A response set's count", count) for count in pair] for pair in sets],
        }


def _numbers(name: str, text: str) -> list[float]:
    """One value, or one for each setting. A comma alone could be a decimal one, and is refused."""
    if re.search(r"\d,\d", text):
        raise MptError(f"For {name}, write a decimal point, and a space between values: 2, 10.")
    return [number(name, part) for part in re.findall(r"[^\s,;]+", text) or [""]]
