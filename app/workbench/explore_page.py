"""The explorer of the current model, inside the workbench."""

from contextlib import suppress
from functools import partial

from markupsafe import Markup

from mpt_core import Model, MptError
from mpt_explorer.live.view import LiveView
from mpt_explorer.pages.any_model import model_scene, setting_keys
from mpt_explorer.workbench.bench import Bench
from mpt_explorer.workbench.page import Page
from mpt_explorer.workbench.records import Record

_ALL_BUT_THE_HEADER = "controls,sample,tree,bars,notes,tools,text,code"


class Sliders(Record):
    """Where the sliders were left."""

    values: dict[str, float] = {}


class ExplorePage(Page):
    """The view moves in the browser, and reports its sliders when they rest."""

    name = "explore"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._shown: tuple[Model, bool, LiveView] | None = None

    def render(self) -> Markup:
        """The explorer, below a link to a copy with a page of its own."""
        model, dark = self.bench.analysis.model, self.bench.dark
        keys = set(setting_keys(model).values())
        values = {key: v for key, v in self.saved(Sliders).values.items() if key in keys}
        if self._shown is None or self._shown[:2] != (model, dark):
            self._shown = model, dark, self._view(model, values, keys)
        link = ""
        with suppress(MptError):
            link = self.bench.explorer_link(model, values)
        return self.fill("explore.html", view=self._shown[2], link=link)

    def _view(self, model: Model, values: dict[str, float], keys: set[str]) -> LiveView:
        look = {"show": _ALL_BUT_THE_HEADER, "theme": "dark" if self.bench.dark else "light"}
        try:
            view = LiveView(model_scene(model, {**values, **look}))
        except MptError:  # values that were left for another model
            view = LiveView(model_scene(model, look))

        def keep(now: dict[str, float]) -> None:
            self.save(Sliders(values={key: now[key] for key in now if key in keys}))

        view.param.watch(lambda event: self.bench.post(partial(keep, event.new)), "values")
        return view
