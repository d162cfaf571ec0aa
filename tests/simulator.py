"""The CUDA simulator, made steady and strict."""

import sys

import numpy as np


def _unwritten(shape, dtype):
    """A card does not clear its memory, so a kernel that reads before it writes must fail here."""
    return np.full(shape, np.nan, dtype)


def _shared_array(memory, shape, dtype):
    # The simulator looks and then stores, so two threads can each get an array of their own.
    caller = sys._getframe(1)
    line = caller.f_code.co_filename, caller.f_lineno
    return memory._allocations.setdefault(line, _unwritten(shape, dtype))


def mend(monkeypatch):
    from numba.cuda.simulator.kernelapi import FakeCUDALocal, FakeCUDAShared

    monkeypatch.setattr(FakeCUDAShared, "array", _shared_array)
    monkeypatch.setattr(FakeCUDALocal, "array", staticmethod(_unwritten))
