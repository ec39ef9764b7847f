"""Runs the manual: each page's Python blocks and `mpt` commands, in order."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from mpt_explorer.cli import main

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNABLE = re.compile(r"^(```python|mpt (?!serve))", re.MULTILINE)
PAGES = [
    page for page in sorted(DOCS.rglob("*.md")) if RUNNABLE.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch, capsys):
    """A block marked `output` quotes lines that the block before it must print."""
    monkeypatch.chdir(shutil.copytree(DOCS / "examples", tmp_path / "examples"))
    namespace = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "output":
            printed = capsys.readouterr().out.split()
            for passage in code.split("\n...\n"):
                assert " ".join(passage.split()) in " ".join(printed)
            continue
        capsys.readouterr()
        if language == "python":
            if "bayes" in code:
                pytest.importorskip("numpyro")
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("mpt ") and not line.startswith("mpt serve"):
                    run(shlex.split(line, comments=True), monkeypatch, capsys)


def run(words, monkeypatch, capsys):
    if words[1] == "bayes":
        pytest.importorskip("numpyro")
    words, saved = (words[:-2], words[-1]) if words[-2] == ">" else (words, None)
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code, f"{shlex.join(words)}\n{capsys.readouterr().err}"
    if saved:
        Path(saved).write_text(capsys.readouterr().out, encoding="utf-8")
