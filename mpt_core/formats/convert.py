"""Writes a model in any form, and says what that form cannot hold."""

from collections.abc import Callable
from typing import NamedTuple

from mpt_core.checks import known, listed
from mpt_core.formats.bmm_script import bmm_losses, bmm_script
from mpt_core.formats.category_text import write_category_text
from mpt_core.formats.eqn import write_eqn
from mpt_core.formats.latex import write_latex
from mpt_core.formats.r_code import r_names
from mpt_core.formats.restrictions import write_restrictions
from mpt_core.model import Model
from mpt_core.model.rewrite import renamed, with_constants


class Form(NamedTuple):
    """One way to write a model."""

    title: str
    suffix: str
    write: Callable[[Model], str]
    cautions: Callable[[Model], list[str]] = lambda _: []
    """What another program will miss in the text. Show these beside it."""


def write_model(model: Model, form: str = "eqn") -> str:
    """The model's text in one of `FORMS`."""
    return FORMS[known("form", form.lower(), FORMS)].write(model)


def _unread_lines(model: Model) -> list[str]:
    cautions = []
    if model.restrictions:
        cautions.append(
            f"Other programs skip the #! lines that hold {listed(map(str, model.restrictions))}. "
            "Give them these restrictions separately."
        )
    if design := [*(covariate.name for covariate in model.covariates), *model.rates]:
        cautions.append(
            f"Other programs will take {listed(design)} for parameters. For them, give each "
            "covariate a value, as in --covariate n=4."
        )
    return cautions


def _for_r(title: str, suffix: str, allowed: str) -> Form:
    """The text form, where a parameter is renamed if the program would refuse its name."""

    def new_names(model: Model) -> dict[str, str]:
        plain = {
            name: name.translate(dict.fromkeys(map(ord, allowed), "x")) for name in model.parameters
        }
        bad = [old for old, name in plain.items() if r_names([name])[name] != name or old[0] == "_"]
        others = [*model.parameters, *model.rates, *(c.name for c in model.covariates)]
        return r_names(bad, taken=others)

    def cautions(model: Model) -> list[str]:
        changes = [f"{old} is now {new}" for old, new in new_names(model).items()]
        told = [f"Some names had to change for R: {listed(changes)}."] if changes else []
        return told + _unread_lines(renamed(model, new_names(model)))

    def write(model: Model) -> str:
        # Fractions become decimals, since Stan would take 1/4 for 0.
        return write_category_text(with_constants(renamed(model, new_names(model)), {}))

    return Form(title, suffix, write, cautions)


FORMS = {
    "eqn": Form("EQN", ".eqn", write_eqn, _unread_lines),
    "mptinr": _for_r("MPTinR text", ".model", allowed="._"),
    "bmm": _for_r("bmm text", ".txt", allowed=""),
    "r": Form("bmm R script", ".R", bmm_script, bmm_losses),
    "latex": Form("LaTeX", ".tex", write_latex),
    "restrictions": Form("restriction file", ".restr", write_restrictions),
}
