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
    return (f"{name}: fit" if name else "Model fit") + (
        f" to {source}" if source not in ("", "data") else ""
    )


def blocks(analysis: Analysis) -> Iterator[Block]:
    """The data, how its columns were matched, the restrictions and the methods."""
    batch = analysis.batch
    yield data(batch.data)
    if across := analysis.options.across:
        yield Text(f"Parameters are indexed by the conditions in the column {across}.")
    yield from restrictions(batch.model)
    if methods := " ".join(_methods(analysis)):
        yield Text(methods)
    yield from map(Caution, batch.absences)


def data(counts: Counts) -> Text:
    """How many responses there are, and how their columns were matched."""
    size = f"{counted(counts.values.sum(), 'response')} in {counted(len(counts), 'row')}"
    if counts.person:
        people = counted(int(counts.groups(counts.person).max()) + 1, "person", "people")
        size += f", from {people} (column {counts.person})"
    return Text(" ".join([f"Data: {size}.", _match(counts), *counts.match.remarks]))


def restrictions(model: Model) -> Iterator[Block]:
    """The model's restrictions, and anything odd that was met in its file."""
    if model.restrictions:
        yield Text(f"Restrictions: {'; '.join(map(str, model.restrictions))}.")
    yield from map(Caution, model.notes.remarks)


def _methods(analysis: Analysis) -> Iterator[str]:
    if analysis.intervals:
        yield f"Intervals: {100 * analysis.options.level:g}% {_INTERVALS[analysis.intervals]}."
    elif analysis.options.intervals:
        yield "So many fits get intervals only on request: add --intervals profile."
    if analysis.people:
        asked = analysis.intervals == "bootstrap"
        rows = "" if analysis.batch.data.person else ", taking each row as a person"
        yield (
            f"{'Tests' if asked else 'Standard errors, intervals and tests'} allow for differences "
            f"between people (cluster-robust{rows}); --pool gives the classic values."
        )
        if left := [
            analysis.batch.labels[at]
            for at in range(len(analysis.solved))
            if at not in analysis.people
        ]:
            yield f"There are too few people for that in {listed(left, 5)}."


def _match(data: Counts) -> str:
    columns = data.match.columns
    if others := [f"{name} from {at}" for name, at in columns.items() if at != name]:
        rest = "; the others by name" if len(others) < len(columns) else ""
        return f"Read: {listed(others, 24)}{rest}."
    return f"Matched by name: {listed([*data.categories, *data.covariates], 24)}."
