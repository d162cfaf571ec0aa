"""Every CUDA kernel, as cases that the tests check and compile and that the benchmark times.

Each other module here that has a function `cases(large)` is an area. Small cases run in the
simulator, with few threads to a block, so they cross block edges at tiny sizes.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[str], Any]  # from a device to arrays, in any nesting of tuples and lists
    work: float = 0.0
    unit: str = ""
    most_seconds: float | None = None  # the target on an H100, transfers included


def areas() -> list[str]:
    modules = {module.name for module in pkgutil.iter_modules(__path__)}
    return sorted(modules - {"__main__", "compiler"})


def cases(area: str, large: bool) -> list[Case]:
    return list(import_module(f"{__name__}.{area}").cases(large))
