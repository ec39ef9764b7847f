"""One progress report for work in several stages."""

from mpt_core.progress import Progress, silent

_STEPS = 10_000


def part(progress: Progress, start: float, stop: float, total: float = 1) -> Progress:
    """The callback for a stage that runs from `start` to `stop`, of `total` in all."""
    if progress is silent:
        return silent

    def report(done: int, of: int) -> None:
        progress(round(_STEPS * (start + (stop - start) * done / max(of, 1)) / total), _STEPS)

    return report
