"""Counts as CSV, which we and other programs read back."""

import csv
import io

from mpt_core.data.counts import Counts, cell_text, factorize
from mpt_core.report.export import spreadsheet_cell


def write_counts(counts: Counts) -> str:
    """A row of counts for each row of the data, after its labels and covariates."""
    columns = {**counts.labels, **counts.covariates}
    named = [*columns.items(), *zip(counts.categories, counts.values.T, strict=True)]
    cells = []
    for _, column in named:
        codes, distinct = factorize(column)
        texts = [spreadsheet_cell(c) if isinstance(c, str) else cell_text(c) for c in distinct]
        cells.append([texts[code] for code in codes.tolist()])
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(spreadsheet_cell(name) for name, _ in named)
    writer.writerows(zip(*cells, strict=True))
    return out.getvalue()
