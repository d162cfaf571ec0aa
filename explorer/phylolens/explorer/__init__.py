"""The explorers, their plots and the command line.

`from phylolens.explorer import PairExplorer` loads that explorer alone.
"""

from typing import Any

from .catalogue import EXPLORERS

__all__ = [entry.class_name for entry in EXPLORERS]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for entry in EXPLORERS:
        if name == entry.class_name:
            return entry.load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
