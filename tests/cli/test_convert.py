import pytest
from typer.testing import CliRunner

import mpt_core as mpt
from mpt_explorer.cli import commands


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


def test_the_suffix_chooses_the_form_and_cautions_stay_out_of_the_file(tmp_path):
    result = run("convert", "2htm", "--restrict", "Dn < Do", "-o", tmp_path / "fit.R")
    assert "mpt_tree(" in (tmp_path / "fit.R").read_text("ascii")
    assert "does not impose Dn < Do" in result.stderr
    assert result.stdout == ""


def test_printed_text_reads_back():
    printed = run("convert", "who_said_what", "--covariate", "n=4", "--to", "MPTinR").stdout_bytes
    model = mpt.parse_model(printed)
    assert (len(model.parameters), model.covariates) == (9, ())
    assert model.notes.citation == mpt.catalog.model("who_said_what").notes.citation


def test_a_model_is_not_overwritten(tmp_path):
    (file := tmp_path / "m.eqn").write_text("t y a # mine\nt n 1-a", encoding="utf-8")
    with pytest.raises(mpt.MptError, match="one of the files to read"):
        run("convert", file, "-o", file)
    assert "mine" in file.read_text("utf-8")


def test_the_catalog_lists_its_models_and_gives_their_data(tmp_path):
    assert "Who said what?" in run("catalog").stdout
    run("catalog", "2htm", "--example", "-o", file := tmp_path / "data.csv")
    assert len(mpt.read_counts(file, mpt.parse_model(run("catalog", "2htm").stdout))) == 24
