"""Whether a batch of work runs on the CPU or on a GPU. Importing this loads nothing of CUDA."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Integers
from ..errors import InputError, notify, quoted
from .threads import Progress, core_count

Result = TypeVar("Result")

DEVICES = ("auto", "cpu", "cuda")
TOLERANCE = 1e-8

# Starting CUDA and compiling a kernel take about this long. Waiting until the CPU would have
# spent as much is never more than twice as slow as knowing the future.
START_UP_SECONDS = 8.0
_LEAST_SECONDS = 0.005  # less than this goes to launches and transfers
_LEAST_ITEMS = 64  # fewer leave most of a card idle
_CHECKED_ITEMS = 5


class DoesNotFit(InputError):
    """One item is too large for the GPU. With "auto" the CPU takes the batch."""


@dataclass(frozen=True)
class Batch(Generic[Result]):
    """Independent items, and two ways to compute those at some indices."""

    kernel: Hashable  # equal for batches that run the same compiled code
    count: int
    core_seconds: float  # roughly what all items take on one CPU core
    on_cpu: Callable[[Integers, Progress | None], Result]
    on_cuda: Callable[[Integers, Progress | None], Result]
    numbers: Callable[[Result], Any] = lambda result: result  # arrays, in tuples or lists


@dataclass
class _Experience:
    """What "auto" has learnt about one kernel."""

    cpu_seconds: float = 0.0
    trusted: bool | None = None
    least_seconds: float = _LEAST_SECONDS


_experience: dict[Hashable, _Experience] = defaultdict(_Experience)
_card = threading.RLock()  # batches are cut to the free memory, so they take turns


def checked_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"device must be auto, cpu or cuda, not {quoted(device)}")
    if device == "cuda" and (cause := why_no_gpu()):
        raise InputError(f"device cuda cannot be used: {cause}")
    return device


@cache
def why_no_gpu() -> str | None:
    if find_spec("numba_cuda") is None:
        return 'phylolens was installed without its "cuda" extra'
    from numba import cuda

    return None if cuda.is_available() else "no NVIDIA GPU with a working driver was found"


def run_on(
    device: str, batch: Batch[Result], progress: Progress | None = None
) -> tuple[Result, str]:
    """The result for all items, and the device that ran them: "cpu" or "cuda"."""
    items = np.arange(batch.count)
    if checked_device(device) == "cuda" and batch.count:
        with _card:
            return batch.on_cuda(items, progress), "cuda"
    known, seconds = _experience[batch.kernel], batch.core_seconds / core_count()
    if device == "auto" and batch.count >= _LEAST_ITEMS and seconds >= known.least_seconds:
        known.cpu_seconds += seconds
        try:
            if known.cpu_seconds >= START_UP_SECONDS and _trusted(batch, known):
                with _card:
                    began = time.perf_counter()
                    result = batch.on_cuda(items, progress)
                if time.perf_counter() - began > seconds:
                    known.least_seconds = 2 * seconds
                return result, "cuda"
        except DoesNotFit:
            pass
    return batch.on_cpu(items, progress), "cpu"


def _has_real_gpu() -> bool:
    from numba import config

    return not config.ENABLE_CUDASIM and not why_no_gpu()


def _trusted(batch: Batch[Any], known: _Experience) -> bool:
    """Before its first use, a kernel must match the CPU on a few items."""
    if known.trusted is None and _has_real_gpu():
        sample = np.linspace(0, batch.count - 1, _CHECKED_ITEMS).astype(int)
        expected = batch.numbers(batch.on_cpu(sample, None))
        try:
            with _card:
                known.trusted = agree(batch.numbers(batch.on_cuda(sample, None)), expected)
            fault = "its results differ from the CPU's"
        except DoesNotFit:
            raise
        except Exception as error:  # the driver, the compiler and the linker each have their own
            known.trusted, fault = False, quoted(error, 200)
        if not known.trusted:
            notify(f"the GPU failed its check, so the CPU does the work: {fault}")
    return bool(known.trusted)


def agree(found: Any, expected: Any) -> bool:
    """Whether numbers, in any nesting of tuples and lists, match within TOLERANCE."""
    if isinstance(expected, (tuple, list)):
        return len(found) == len(expected) and all(map(agree, found, expected))
    # Past a million, float64 itself does not resolve much more than the tolerance.
    return np.shape(found) == np.shape(expected) and np.allclose(
        found, expected, rtol=1e-14, atol=TOLERANCE, equal_nan=True
    )
