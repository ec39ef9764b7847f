"""What `panel serve app` and `mpt serve` run for each visitor."""

from mpt_explorer.routes import show_page

show_page()
