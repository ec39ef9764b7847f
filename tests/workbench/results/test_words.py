import ast
import re
from pathlib import Path

import mpt_core
from mpt_explorer.workbench.results.words import in_browser

OPTION = re.compile(r"(?<!\S)--[a-z]")


def test_every_option_that_the_core_names_has_a_name_in_the_browser():
    sources = Path(mpt_core.__file__).parent.rglob("*.py")
    nodes = [node for file in sources for node in ast.walk(ast.parse(file.read_text("utf-8")))]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
    naming = [text for text in texts if isinstance(text, str) and OPTION.search(text)]
    assert len(naming) > 20
    # An f-string's text may stop just before the option's value.
    assert [text for text in naming if OPTION.search(in_browser(text + ' x".'))] == []
