"""Every kernel in benchmarks/gpu, against the CPU and through the compiler."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.gpu import areas, cases
from phylolens.core.compute.devices import DoesNotFit, agree

pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("area", areas())
def test_kernels_agree_with_the_cpu(gpu, area):
    for case in cases(area, large=False):
        assert agree(case.run("cuda"), case.run("cpu")), case.name


@pytest.mark.parametrize("area", areas())
def test_kernels_compile_for_sm_90(gpu, area, pytestconfig):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.gpu.compiler", area],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    reports = {it["kernel"]: it for it in map(json.loads, done.stdout.splitlines())}
    assert reports
    if area == "mixdom":
        assert reports["forward"]["spill_store_bytes"] == reports["forward"]["stack_bytes"] == 0


def test_pieces_fit_the_card(gpu, monkeypatch):
    monkeypatch.setattr(gpu, "free_bytes", lambda: 125)
    shares = []
    runs = list(gpu.pieces([60, 40, 1, 1, 1, 1, 100], shares.append, most=3))
    assert [(run.start, run.stop) for run in runs] == [(0, 2), (2, 5), (5, 6), (6, 7)]
    assert shares[-1] == 1
    with pytest.raises(DoesNotFit, match="use device cpu"):
        list(gpu.pieces([1, 101]))
