"""The browser app and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mpt_explorer.explorers import ModelExplorer, SpanExplorer

__all__ = ["ModelExplorer", "SpanExplorer"]


def __getattr__(name: str) -> Any:
    # On demand, because the command line lives in this package and must not wait for Panel.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mpt_explorer import explorers

    return getattr(explorers, name)
