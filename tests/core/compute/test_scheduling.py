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

    def bowl(places):
        x, y = places.T
        asked.extend(zip(x, y, strict=True))
        return -(np.log(x) ** 2) - (y - 0.3) ** 2

    stages = list(sharpening(bowl, Axis("a", 0.1, 10), Axis("b", 0, 1, log=False), 17, chunk=7))
    assert [len(stage.x) for stage in stages] == [5, 9, 17]
    assert len(asked) == len(set(asked)) == 17 * 17
    assert_allclose(stages[0].interpolated(101).maximum, [1, 0.3, 0], atol=1e-9)
