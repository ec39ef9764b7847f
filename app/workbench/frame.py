"""The frame around the pages: steps, history, and saving and opening the analysis."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from markupsafe import Markup

from mpt_core import MptError, limits
from mpt_core.checks import known
from mpt_explorer.workbench.analysis import FORMAT, VERSION, Analysis
from mpt_explorer.workbench.bench import Bench
from mpt_explorer.workbench.editor import Editor
from mpt_explorer.workbench.jobs import in_words
from mpt_explorer.workbench.page import Page, Upload
from mpt_explorer.workbench.steps import STEPS


class Frame(Page):
    """The root page, which holds the others and hands them their events."""

    name = "frame"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.editor = bench.editor = Editor(bench)
        others = [kind(bench) for step in STEPS.values() for kind in step.pages]
        self.pages = {page.name: page for page in [self, self.editor, *others]}
        self._theme_chosen = False
        self._kept: dict[str, Any] = {}

    def dispatch(self, target: str, arguments: Sequence[Any]) -> None:
        """Handle the event `PAGE.ACTION`."""
        page, _, action = target.partition(".")
        self.pages[known("page", page, self.pages)].handle(action, arguments)

    def render(self) -> Markup:
        """The whole workbench at its current step."""
        self.placed = []
        step = STEPS[self.bench.step]
        if step.needs_counts and not self.bench.has_read(self.bench.analysis):
            shown = [self.fill("reading.html")]
        else:
            shown = [self._rendered(self.pages[kind.name]) for kind in step.pages]
        running = [key for key, job in self.bench.jobs.items() if job.running]
        return self.fill(
            "frame.html",
            steps=STEPS,
            shown=shown,
            elsewhere=[key for key in running if key not in step.jobs],
            at_stake=any(page.at_stake for page in self.pages.values()),
            largest=limits.ANALYSIS_BYTES,
        )

    def _rendered(self, page: Page) -> Markup:
        page.placed = []
        try:
            markup = page.render()
        except Exception as error:  # the other steps and Save must still work
            return self.fill("obstacle.html", reason=in_words(error))
        self.placed += page.placed
        return markup

    def to_keep(self) -> dict[str, str]:
        """What the browser's copy of the work lacks: fields as JSON, so that data travel once."""
        analysis = self.bench.analysis
        state = {name: getattr(analysis, name) for name in Analysis.model_fields} | {
            "format": FORMAT,
            "version": VERSION,
            "fitted": self.bench.fit_is_current,
            "dark": self.bench.dark if self._theme_chosen else None,
        }
        changed = {n: v for n, v in state.items() if n not in self._kept or self._kept[n] != v}
        self._kept = state
        dumped = changed | analysis.model_dump(mode="json", include=set(changed))
        return {name: json.dumps(value) for name, value in dumped.items()}

    def on_arrive(self, kept: dict[str, Any], step: str, dark: bool) -> None:
        """Take up the work that the browser kept."""
        bench = self.bench
        chosen, fitted = kept.pop("dark", None), kept.pop("fitted", False)
        self._theme_chosen = chosen is not None
        bench.dark = bool(chosen) if self._theme_chosen else dark
        self.on_go(step)
        try:
            if kept:
                bench.analysis = Analysis.from_json(json.dumps(kept), "The work in this browser")
        except MptError:  # such as that of a newer version, which is about to be overwritten
            bench.download("rescued.mpt.json", json.dumps(kept, indent=2))
            raise
        if fitted and bench.has_read(bench.analysis, then=bench.fit):
            with suppress(MptError):
                bench.fit()
        if bench.analysis != Analysis():
            bench.say("Your work is back as you left it.")

    def on_go(self, step: str) -> None:
        """Show a step."""
        self.bench.go(step if step in STEPS else "model")

    def on_undo(self) -> None:
        """Take back the last change."""
        self.bench.undo()

    def on_redo(self) -> None:
        """Make it again."""
        self.bench.redo()

    def on_key(self, key: str) -> None:
        """Undo or redo, by the usual keys."""
        (self.bench.undo if key == "Ctrl+z" else self.bench.redo)()

    def on_cancel(self, key: str) -> None:
        """End a job."""
        self.bench.cancel(key)
        self.bench.say("Cancelled.")

    def on_read(self) -> None:
        """Read the data after all."""
        self.bench.read_again()

    def on_theme(self) -> None:
        """Switch between light and dark."""
        self.bench.dark, self._theme_chosen = not self.bench.dark, True

    def on_dismiss(self) -> None:
        """Nothing: every event clears the last message."""

    def on_refuse(self, name: str, size: float, limit: float) -> None:
        """Say why the browser did not send a file."""
        raise MptError(
            f"{name} has {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:g} MB. "
            "Your work is as it was."
        )

    def on_new(self) -> None:
        """Start afresh."""
        self.bench.replace("start a new analysis", Analysis())
        self.bench.go("model")

    def on_save(self) -> None:
        """Download the analysis."""
        analysis = self.bench.analysis
        self.bench.download(f"{PurePath(analysis.model_name).stem}.mpt.json", analysis.to_json())

    def on_open(self, file: Upload) -> None:
        """Take up a saved analysis."""
        opened = Analysis.from_json(file.within(limits.ANALYSIS_BYTES), file.name)
        self.bench.replace(f"open {file.name}", opened)
