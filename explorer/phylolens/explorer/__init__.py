"""The explorers, their plots and the command line.

`from phylolens.explorer import PairExplorer` loads that explorer alone.
"""

from typing import Any

from .catalogue import EXPLORERS


def __getattr__(name: str) -> Any:
    for entry in EXPLORERS:
        if name == entry.class_name:
            return entry.load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
