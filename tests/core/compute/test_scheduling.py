import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from phylolens.core.compute.surface import Axis, sharpening
from phylolens.core.compute.threads import both, parallel_map


def test_nested_work_keeps_its_order_and_never_deadlocks():
    def inner(row):
        return both(lambda: parallel_map(lambda k: row * k, range(20)), lambda: row)

    assert parallel_map(inner, range(20)) == [([r * k for k in range(20)], r) for r in range(20)]


def test_progress_can_stop_the_work():
    started = []

    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        parallel_map(started.append, range(10_000), stop)
    assert len(started) < 1000


def test_a_surface_sharpens_without_repeating_a_point():
    asked = []

    def bowl(x, y):
        asked.extend(zip(x, y, strict=True))
        return -(np.log(x) ** 2) - (y - 0.3) ** 2

    stages = list(sharpening(bowl, Axis("a", 0.1, 10), Axis("b", 0, 1, log=False), 17, chunk=7))
    assert [len(stage.x) for stage in stages] == [5, 9, 17]
    assert len(asked) == len(set(asked)) == 17 * 17
    assert_allclose(stages[0].interpolated(101).maximum, [1, 0.3, 0], atol=1e-9)


def test_an_edit_to_a_called_function_recompiles_its_caller(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from phylolens.core.compute.jit import kernel\nfrom callee import value\n"
        "@kernel\ndef run():\n    return value()\n"
    )
    script = "import caller; print(caller.run(), len(caller.run.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for number, hits in ((1, 0), (1, 1), (22, 0)):
        (tmp_path / "callee.py").write_text(
            f"from phylolens.core.compute.jit import inline\n"
            f"@inline\ndef value():\n    return {number}\n"
        )
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        )
        assert printed.split() == [b"%d" % number, b"%d" % hits]
