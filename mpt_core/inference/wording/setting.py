"""What was fitted to what, and by which methods."""

from collections.abc import Iterator

from mpt_core.checks import listed
from mpt_core.data.counts import Counts
from mpt_core.inference.analysis import Analysis
from mpt_core.model import Model
from mpt_core.report import Block, Caution, Text, counted

_INTERVALS = {"profile": "profile-likelihood", "wald": "Wald", "bootstrap": "bootstrap percentile"}


def title(analysis: Analysis) -> str:
    """The name of the model, and of the data file."""
    name, source = analysis.batch.model.notes.title, analysis.batch.data.source
    return (f"{name}: fit" if name else "Model fit") + (f" to {source}" if source else "")


def blocks(analysis: Analysis) -> Iterator[Block]:
    """The data, how its columns were matched, and the restrictions."""
    batch, data = analysis.batch, analysis.batch.data
    size = f"{counted(data.values.sum(), 'response')} in {counted(len(data), 'row')}"
    if data.person:
        people = counted(data.groups(data.person).max() + 1, "person", "people")
        size += f", from {people} (column {data.person})"
    yield Text(" ".join([f"Data: {size}.", _match(data), *data.match.remarks]))
    if across := analysis.options.across:
        yield Text(f"Parameters are indexed by the conditions in the column {across}.")
    yield from restrictions(batch.model)
    yield from map(Caution, batch.absences)


def restrictions(model: Model) -> Iterator[Block]:
    """The model's restrictions, and anything odd that was met in its file."""
    if model.restrictions:
        yield Text(f"Restrictions: {'; '.join(map(str, model.restrictions))}.")
    yield from map(Caution, model.notes.remarks)


def intervals(analysis: Analysis) -> str:
    """A sentence on the limits in a table."""
    if analysis.intervals:
        kind = _INTERVALS[analysis.intervals]
        return (
            f"Lower and upper are the limits of {100 * analysis.options.level:g}% {kind} intervals."
        )
    if analysis.options.intervals:
        return "So many fits get intervals only on request: add --intervals profile."
    return ""


def _match(data: Counts) -> str:
    columns = data.match.columns
    if others := [f"{name} from {at}" for name, at in columns.items() if at != name]:
        rest = "; the others by name" if len(others) < len(columns) else ""
        return f"Read: {listed(others, 24)}{rest}."
    return f"Matched by name: {listed([*data.categories, *data.covariates], 24)}."
