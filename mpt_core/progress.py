"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all. Raising from it cancels the work."""


def silent(done: int, total: int) -> None:
    """Report nothing."""
