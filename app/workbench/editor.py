"""The equations as text, and the verdict on them. Any page can show both, through `parts.html`."""

from functools import partial

from markupsafe import Markup

import mpt_core as mpt
from mpt_core import Model, MptError
from mpt_core.inference.identifiability import Check
from mpt_core.report import Caution, Text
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

    def render(self) -> Markup:
        """The text box, with line numbers and the place of an error."""
        try:
            _, error = self.bench.analysis.written, None
        except MptError as found:
            error = found if self.bench.analysis.equations.strip() else None
        return self.fill("editor.html", error=error, longest=LONGEST_EDITABLE)

    def verdict(self) -> Markup:
        """Whether the model is valid and identified."""
        try:
            model = self.bench.analysis.model
        except MptError as error:
            return self.fill("verdict.html", error=error, check=None)
        if model != self._checked:
            self._checked, self._check = model, None
            self.bench.start("check", "Checking the model", partial(mpt.check, model), self._keep)
        blocks = self._check.report().blocks if self._check else []
        return self.fill(
            "verdict.html",
            error=None,
            check=self._check,
            cautions=[block.text for block in blocks if isinstance(block, Caution)],
            sentences=[block.text for block in blocks if isinstance(block, Text)],
        )

    def _keep(self, check: Check) -> None:
        self._check = check

    def on_type(self, text: str) -> None:
        """Take the text as it is, valid or not."""
        self.bench.set_equations(text, "type equations", merge=True)

    def on_restrict(self, text: str) -> None:
        """Add a restriction that would identify the model."""
        self.bench.change(f"add {text}", restrictions=(*self.bench.analysis.restrictions, text))

    def on_lift(self, text: str) -> None:
        """Remove a restriction."""
        others = [other for other in self.bench.analysis.restrictions if other != text]
        self.bench.change(f"remove {text}", restrictions=others)
