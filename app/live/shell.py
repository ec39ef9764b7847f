"""The HTML document around a view, served or standalone."""

from panel.io.resources import parse_template

from mpt_explorer.live.markup import asset

SHELL = parse_template(asset("templates/shell.html"))
