"""A result as one HTML file that needs no network. Its words and tables need no script either."""

from dataclasses import replace
from datetime import date
from importlib.metadata import version

import panel as pn
from bokeh.document import Document
from bokeh.embed.elements import script_for_render_items
from bokeh.embed.util import standalone_docs_json_and_render_items
from markupsafe import Markup

from mpt_core.formats.convert import write_model
from mpt_core.model.parts import Notes
from mpt_explorer.embed import libraries
from mpt_explorer.live.markup import TEMPLATES, asset
from mpt_explorer.workbench.results.presentation import Figure, Presentation
from mpt_explorer.workbench.results.views import view_of
from mpt_explorer.workbench.results.words import in_browser


def html_report(shown: Presentation) -> str:
    """Every section, and then the model in full."""
    sections = [section for section in shown.sections if section.parts]
    figures = [part for section in sections for part in section.parts if isinstance(part, Figure)]
    document = Document()
    for figure in figures:
        root = view_of(figure, "light", for_print=True).get_root(document)
        document.add_root(root)
        pn.state._views.pop(root.ref["id"])  # or Panel would keep the view for as long as it runs
    models, items = standalone_docs_json_and_render_items(document, suppress_callback_warning=True)
    start = f"<script>{script_for_render_items(models, items)}</script>"
    return TEMPLATES.get_template("templates/workbench/results/report.html").render(
        shown=shown,
        sections=sections,
        figures=list(map(id, figures)),
        roots=list(items[0].roots),
        scripts=Markup(libraries()[0] + start if figures else ""),
        styles=Markup(
            "".join(asset(f"css/{name}.css") for name in ("base", "workbench-results", "report"))
        ),
        equations=lambda model: write_model(replace(model, notes=Notes()), "eqn"),
        in_browser=in_browser,
        identity=id,
        made=f"mpt-explorer {version('mpt-explorer')} on {date.today():%Y-%m-%d}",
    )
