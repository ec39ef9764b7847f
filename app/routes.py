"""Which page a visitor's address leads to."""

import panel as pn
from bokeh.document import Document

from mpt_core import MptError
from mpt_explorer.explorers import explorer_of
from mpt_explorer.links import linked_model
from mpt_explorer.live.shell import SHELL


def show_page() -> None:
    """Fill the document of the visitor's session."""
    given = {key: texts[0].decode(errors="replace") for key, texts in pn.state.session_args.items()}
    document = pn.state.curdoc
    assert document is not None
    document.template = SHELL
    try:
        title, view = _page(given, document)
    except MptError as error:
        document.title, document.template_variables["problem"] = "Bad link", str(error)
    else:
        view.server_doc(document, title, location=False)


def _page(given: dict[str, str], document: Document) -> tuple[str, pn.viewable.Viewable]:
    if given.get("page") == "workbench":
        from mpt_explorer.workbench.view import Workbench  # the explorers do not wait for it

        return "MPT workbench", Workbench(document)
    explorer = explorer_of(linked_model(given.get("model", ""), given.get("eqn", "")))
    cached_page = pn.state.cache.get("cached_page", "")
    return explorer.title, explorer.view(
        owns_page=True, cached_page=cached_page, workbench="?page=workbench"
    )
