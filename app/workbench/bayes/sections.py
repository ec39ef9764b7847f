"""The presentation of a Bayesian fit, from its report and its figures."""

from collections.abc import Sequence

from mpt_core.bayes.result import BayesFit
from mpt_core.report import Block, Heading, Table
from mpt_explorer.charts.results import posteriors
from mpt_explorer.workbench.results.presentation import Section, glossary, illustrated, opening


def arranged(fit: BayesFit) -> tuple[list[Block], list[Section]]:
    """The findings, which start with any failure to converge, and the sections."""
    findings, rest = opening(fit.report().blocks)
    estimates, checks, method = _under_headings(rest)
    persons = [block for block in checks if isinstance(block, Table) and block.title == "Persons"]
    checks = [block for block in checks if not any(block is table for table in persons)]
    sections = [
        Section(
            "Posteriors",
            lambda: [*illustrated(estimates, posteriors.posteriors(fit)), *glossary(fit.model)],
        ),
        *[Section("People", lambda: posteriors.shrinkage(fit))] * len(persons),
        Section(
            "Predictive checks",
            lambda: [*illustrated(checks, [posteriors.counts(fit)]), *posteriors.misfits(fit)],
        ),
        Section("Method", lambda: method),
    ]
    return findings, sections


def _under_headings(blocks: Sequence[Block]) -> list[list[Block]]:
    groups: list[list[Block]] = [[]]
    for block in blocks:
        if isinstance(block, Heading):
            groups.append([])
        else:
            groups[-1].append(block)
    return groups
