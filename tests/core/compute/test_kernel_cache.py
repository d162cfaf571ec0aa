import os
import subprocess
import sys

import pytest

_HELPER = "from phylolens.core.compute.jit import inline\n@inline\ndef step(x): return x + {}\n"
_KERNEL = """
import numpy as np
from helper import step
from phylolens.core.compute.jit import kernel
@kernel
def total(count):
    return step(np.arange(count).sum())
"""
_CALL = "from kernels import total; print(total(4), sum(total.stats.cache_hits.values()))"


@pytest.fixture
def call(tmp_path):
    """A new process's result, and how many kernels it found compiled."""
    (tmp_path / "kernels.py").write_text(_KERNEL)

    def run(added, **settings):
        (tmp_path / "helper.py").write_text(_HELPER.format(added))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | settings
        command = [sys.executable, "-B", "-c", _CALL]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_a_kernel_compiles_once_until_code_that_it_calls_is_edited(call):
    assert [call(1), call(1), call(2)] == [["7", "0"], ["7", "1"], ["8", "0"]]


def test_a_kernel_runs_with_nowhere_to_write(call, tmp_path):
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert call(1, NUMBA_CACHE_DIR=str(tmp_path / "kernels.py" / "no"), **only_there) == ["7", "0"]
