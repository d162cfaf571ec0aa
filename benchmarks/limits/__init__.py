"""Try each limit of docs/limits.md just past its edge: python -m benchmarks.limits"""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    stated: str  # words of the table in the docs
    said: str  # words of the refusal, so that one for another cause does not count
    attempt: Callable[[], object]


def case(limit, unit, attempt, said=None):
    """`attempt` gets the first whole number past the limit. A refusal is to quote the limit."""
    shown = f"{int(limit):,}"
    return Case(f"{shown} {unit}", said or shown, lambda: attempt(int(limit) + 1))
