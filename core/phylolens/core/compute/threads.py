"""One pool of threads for the whole process. Kernels release the GIL, so it fills all cores."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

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


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None = None
) -> list[Result]:
    """`work` on each item, in order.

    Few items are queued at a time, so that callers share the cores and can stop promptly.
    """
    items = list(items)
    # A worker that waited for the pool could wait for itself.
    ahead = 0 if getattr(_worker, "is_pooled", False) else 2 * core_count()
    queued = [_pool().submit(work, item) for item in items[:ahead]]
    results = []
    try:
        for done, item in enumerate(items, start=1):
            results.append(queued.pop(0).result() if ahead else work(item))
            if progress:
                progress(done / len(items))
            if ahead and done + ahead <= len(items):
                queued.append(_pool().submit(work, items[done + ahead - 1]))
    finally:
        for future in queued:
            future.cancel()
    return results


def both(first: Callable[[], Result], second: Callable[[], Result]) -> tuple[Result, Result]:
    """Run two jobs at once if a core is free, and one after the other if not."""
    other = _pool().submit(second)
    try:
        result = first()
    finally:
        never_started = other.cancel()
    return result, second() if never_started else other.result()
