"""Figures of finished analyses.

`sheet` collects marks and draws them with Bokeh, and `rows` lays out those with a row per name.
The other modules turn one kind of result into `Chart`s.
"""
