import subprocess

import numpy as np
import pytest

import mpt_core as mpt
from mpt_core.formats.convert import FORMS, write_model
from mpt_core.formats.r_code import r_names, r_string
from mpt_core.model.rewrite import with_constants

TWO = mpt.catalog.model("2htm").restrict("Dn = Do", "g = .5")
HOSTILE = mpt.parse_model(
    "#! title: x\\\"); stop('ran') # ü\n"
    "`)+stop(1) NA θ*a.b\n`)+stop(1) $%&\\ θ*(1-a.b)*if\n"
    "`)+stop(1) ab θ*(1-a.b)*(1-if)*ab\n`)+stop(1) a_b θ*(1-a.b)*(1-if)*(1-ab) + 1-θ\n"
)


@pytest.mark.parametrize("name", mpt.catalog.names())
def test_our_form_loses_nothing(name):
    model = mpt.catalog.example(name).model
    assert mpt.parse_model(write_model(model, "eqn")) == model


@pytest.mark.parametrize("form", ["mptinr", "bmm"])
@pytest.mark.parametrize("name", mpt.catalog.names())
def test_the_text_forms_predict_the_same(name, form):
    model = mpt.catalog.example(name).model
    again = mpt.parse_model(write_model(model, form))
    design = {covariate.name: 3 for covariate in model.covariates}
    values = {name: 0.1 + len(name) / 20 + ord(name[0]) / 500 for name in model.free_parameters}
    safe = r_names(model.parameters) if form == "bmm" else {p: p for p in model.parameters}
    values = model.complete(values)
    predicted = again.predict({safe[name]: value for name, value in values.items()}, design)
    assert predicted == pytest.approx(model.predict(values, design))


def test_numbered_categories_keep_their_place_in_mptinr_text():
    model = mpt.parse_model("1 1 a*b\n1 3 a*(1-b)\n1 2 1-a")
    assert write_model(model, "mptinr") == "# 1\na*b  # 1\n1-a  # 2\na*(1-b)  # 3\n"


@pytest.mark.parametrize("form", FORMS)
def test_restrictions_survive_every_export(form):
    text = write_model(TWO, form).replace(r"\mathit{", "").replace("}", "").replace("&", "")
    assert "Dn = Do" in text
    assert "g = 0.5" in text


@pytest.mark.parametrize("form", ["eqn", "mptinr", "bmm", "r"])
def test_what_another_program_would_miss_is_reported(form):
    model = mpt.catalog.model("2htm")
    assert FORMS[form].cautions(model) == []
    assert "Dn < Do" in FORMS[form].cautions(model.restrict("Dn < Do"))[0]


@pytest.mark.parametrize("form", ["mptinr", "bmm", "r"])
def test_a_quarter_is_no_division_of_whole_numbers(form):
    text = write_model(mpt.parse_model("t y d + (1-d)*(1/4)\nt n (1-d)*3/4"), form)
    assert "(1-d)*0.25" in text
    assert "(1-d)*0.75" in text


def test_covariates_can_be_filled_in():
    model = with_constants(mpt.catalog.model("span"), {"n_other": 4, "n_npl": 5})
    assert (model.covariates, model.rates, FORMS["eqn"].cautions(model)) == ((), {}, [])
    assert list(model.predict({"Pi": 0.5, "Pb": 0.5}).values()) == pytest.approx([0.35, 0.4, 0.25])


def test_latex_keeps_users_text_plain():
    assert r"P(\text{\$\%\&\textbackslash{}} \mid" in write_model(HOSTILE, "latex")


def test_r_names_are_distinct_and_keep_good_names():
    assert r_names(["a_b", "ab", "if", "θ", "1", "b[few]"]) == {
        "a_b": "abv2",
        "ab": "ab",
        "if": "ifv2",
        "θ": "theta",
        "1": "x1",
        "b[few]": "bfew",
    }


# Stands in for bmm: it takes the documented arguments, and evaluates the branches in each row.
STAND_IN = """
library <- function(...) invisible()
mpt_tree <- function(name, branches, impossible = NULL) {
  stopifnot(grepl("^[A-Za-z][A-Za-z0-9]*$", c(names(branches), impossible)))
  branches
}
mpt <- function(trees, tree_id = NULL, covariates = NULL, restrictions = NULL) mget(ls())
bmf <- function(...) sapply(list(...), all.vars)
bmm <- function(formula, data, model) {
  stopifnot(grepl("^[A-Za-z][A-Za-z0-9]*$", formula))
  known <- list2env(c(data[model$covariates], sapply(formula, function(p) 0.3, simplify = FALSE)))
  eval(parse(text = c(model$restrictions, "NULL")), known)
  cat(sapply(unlist(model$trees), function(p) sprintf("%.12f", eval(str2lang(p), known))), "\\n")
}
"""


def test_scripts_run_in_r_and_give_our_probabilities(rscript, tmp_path):
    joint = mpt.replicate(TWO, ["a b", "ü"]).restrict("Do[ü] = s*Do[a b]")
    models = [HOSTILE, joint, *(mpt.catalog.example(name).model for name in mpt.catalog.names())]
    design = {"n": 3, "n_other": 2, "n_dist": 0, "n_npl": 5}
    data = f"my_data <- data.frame({', '.join(f'{k} = {v}' for k, v in design.items())})\n"
    text = '"\\ \n ü 😀'
    script = STAND_IN + "".join(data + write_model(model, "r") for model in models)
    script += f"cat(utf8ToInt({r_string(text)}))\n"
    (file := tmp_path / "all.R").write_text(script, encoding="ascii")
    output = subprocess.run(
        [rscript, file], capture_output=True, encoding="utf-8", check=True
    ).stdout
    *lines, codes = output.splitlines()
    assert codes.split() == [str(ord(char)) for char in text]
    for model, line in zip(models, lines, strict=True):
        covariates = {covariate.name: design[covariate.name] for covariate in model.covariates}
        ours = model.predict(dict.fromkeys(model.free_parameters, 0.3), covariates)
        assert np.allclose(np.array(line.split(), float), list(ours.values()))
