"""One pool of threads for the whole process. Kernels release the GIL, so it fills all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Told the share of the work that is done. It may raise an exception to stop the work.
Progress = Callable[[float], None]

_worker = threading.local()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "phylolens", setattr, (_worker, "is_pooled", True))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` makes, with at most `ahead` of them waiting."""
    queued: deque[Any] = deque()
    try:
        for item in items:
            queued.append(submit(item))
            if len(queued) > ahead:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        for future in queued:
            future.cancel()


def on_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """A lazy `map`. Few items are queued at a time, so callers share the cores and can stop."""
    if getattr(_worker, "is_pooled", False):
        return map(work, items)  # a worker that waited for the pool could wait for itself
    return in_order(lambda item: _pool().submit(work, item), items, 2 * core_count())


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None = None
) -> list[Result]:
    """`work` on each item, in order."""
    items, results = list(items), []
    for result in on_threads(work, items):
        results.append(result)
        if progress:
            progress(len(results) / len(items))
    return results


def both(first: Callable[[], Result], second: Callable[[], Result]) -> tuple[Result, Result]:
    """Run two jobs at once if a core is free, and one after the other if not."""
    other = _pool().submit(second)
    try:
        result = first()
    finally:
        never_started = other.cancel()
    return result, second() if never_started else other.result()
