"""An MkDocs hook that writes the explorer which the front page embeds."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

from mpt_explorer import SpanExplorer
from mpt_explorer.embed import standalone_page


def on_post_build(config: MkDocsConfig) -> None:
    """Put `span.html` beside the site's pages."""
    page = standalone_page(SpanExplorer())
    Path(config.site_dir, "span.html").write_text(page, encoding="utf-8")
