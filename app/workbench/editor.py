"""The equations as text, and the verdict on them. Any page can show both, through `parts.html`."""

from collections.abc import Collection
from functools import partial

from markupsafe import Markup

import mpt_core as mpt
from mpt_core import Model
from mpt_core.inference.identifiability import Check
from mpt_core.report import Caution
from mpt_explorer.workbench.analysis import outcome
from mpt_explorer.workbench.bench import Bench
from mpt_explorer.workbench.page import Page

LONGEST_EDITABLE = 200_000
"""Characters. A longer model is used, but its text is not sent back after each event."""


class Editor(Page):
    """Takes what is typed, and checks each model once."""

    name = "editor"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._checked: Model | None = None
        self._check: Check | None = None

    def render(self, lit: Collection[int] = ()) -> Markup:
        """The text box, with line numbers, the place of an error, and a tint on the lines `lit`."""
        analysis = self.bench.analysis
        error = outcome(lambda: analysis.written)[1] if analysis.equations.strip() else None
        lines = enumerate(analysis.equations.split("\n"), start=1)
        code = next((number for number, line in lines if line[:1] not in "#"), 0)
        first = 0 if error else min(lit, default=code)  # a long preamble is scrolled out of the way
        return self.fill("editor.html", error=error, lit=lit, first=first, longest=LONGEST_EDITABLE)

    def check(self) -> Check | None:
        """The check of the current model; None while it is invalid or the check is running."""
        model, _ = outcome(lambda: self.bench.analysis.model)
        if model != self._checked:
            self._checked, self._check = model, None
            self.bench.cancel("check")
            if model:
                self.bench.start("check", "Checking", partial(mpt.check, model), self._keep)
        return self._check

    def verdict(self) -> Markup:
        """Whether the model is valid and identified."""
        check, (_, error) = self.check(), outcome(lambda: self.bench.analysis.model)
        blocks = check.report().blocks if check else []
        cautions = [block.text for block in blocks if isinstance(block, Caution)]
        return self.fill("verdict.html", error=error, check=check, cautions=cautions)

    def _keep(self, check: Check) -> None:
        self._check = check

    def on_type(self, text: str) -> None:
        """Take the text as it is, valid or not."""
        self.bench.set_equations(text, "type equations", merge=True)

    def on_lift(self, text: str) -> None:
        """Remove a restriction."""
        others = [other for other in self.bench.analysis.restrictions if other != text]
        self.bench.change(f"remove {text}", restrictions=others)
