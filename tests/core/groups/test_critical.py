import numpy as np
import pytest

from phylolens.core import InputError, groups
from tests.core.groups.oracle import EXAMPLE_8, QUARTET, TRIPOD


@pytest.fixture(scope="module")
def example():
    return groups.all_critical_points("CFN", TRIPOD, EXAMPLE_8, hidden_root_leaf=True)


def test_the_92_points_are_distinct_and_solve_the_lagrange_equations():
    points = groups.critical_points("CFN", TRIPOD, EXAMPLE_8, hidden_root_leaf=True)
    assert points.shape == (92, 8)
    assert (np.abs(points[:, None] - points).max(axis=2) + np.eye(92)).min() > 1e-5
    signs = np.kron(np.kron([[1, 1], [1, -1]], [[1, 1], [1, -1]]), [[1, 1], [1, -1]])
    for p in points:
        q = signs @ p
        np.testing.assert_allclose(q[[1, 2, 4]] * q[[6, 5, 3]], q[7], rtol=1e-8)
        normals = [signs[k] * q[7 - k] + signs[7 - k] * q[k] - signs[7] for k in (1, 2, 4)]
        rows = np.array([*normals, signs[0], EXAMPLE_8 / p])
        assert np.linalg.svd(rows / np.abs(rows).max(axis=1, keepdims=True))[1][-1] < 1e-8


def test_table_1(example):
    assert example.census == {(4, 92): 1, (3, 9): 4, (3, 1): 8, (2, 1): 24, (1, 1): 6, (0, 1): 1}
    assert [len(example.ranked(kind)) for kind in ("complex", "real", "positive")] == [167, 97, 49]
    opened = example.strata[0].points
    assert [sum(it.is_at_least(kind) for it in opened) for kind in ("real", "positive")] == [22, 6]
    (inside,) = (it for it in opened if it.kind == "in the model")
    assert (inside.shape, inside.log_likelihood) == ("saddle", pytest.approx(-749.785339))


def test_table_2(example):
    table = {
        -725.536: (0.216, 0.066, 0.247, 0.090, 0.153, 0.012, 0.180, 0.036),
        -725.651: (0.214, 0.067, 0.238, 0.092, 0.158, 0.012, 0.183, 0.036),
        -729.248: (0.233, 0.083, 0.233, 0.083, 0.165, 0.019, 0.165, 0.019),
        -729.259: (0.231, 0.084, 0.231, 0.084, 0.166, 0.019, 0.166, 0.019),
        -734.133: (0.221, 0.057, 0.283, 0.073, 0.128, 0.033, 0.164, 0.042),
        -737.165: (0.252, 0.065, 0.252, 0.065, 0.146, 0.038, 0.146, 0.038),
        -737.205: (0.208, 0.042, 0.173, 0.077, 0.235, 0.015, 0.199, 0.051),
    }
    top = example.ranked()[:7]
    np.testing.assert_allclose([it.log_likelihood for it in top], list(table), atol=1e-3)
    np.testing.assert_allclose([it.p for it in top], list(table.values()), atol=1e-3)
    assert example.best is top[5] and example.best.stratum == "2 infinite, root zero"
    assert [it.failure for it in top[1:4]] == ["q010 < 0", *["no limit of rates ≥ 0"] * 2]


@pytest.mark.parametrize(
    ("name", "tree", "degree"), [("JC", TRIPOD, 23), ("CFN", TRIPOD, 1), ("CFN", QUARTET, 14)]
)
def test_known_ml_degrees_and_the_same_maximum_as_branch_and_bound(name, tree, degree):
    counts = np.random.default_rng(0).integers(1, 900, groups.tree_model(name, tree).size)
    found = groups.all_critical_points(name, tree, counts)
    assert found.strata[0].found == f"{degree} of {degree}"
    fit = groups.maximum_likelihood(name, tree, counts)
    assert found.best.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-7)


def test_special_data_have_fewer_points_and_say_so():
    found = groups.all_critical_points(
        "CFN", TRIPOD, [8, 8, 4, 2, 1, 0, 2, 0], hidden_root_leaf=True
    )
    assert found.strata[0].found.endswith(" of 92") and len(found.strata[0].points) < 92
    assert found.best.log_likelihood == pytest.approx(-41.302304403)


def test_counts_of_very_different_sizes_keep_all_their_points():
    counts = [9710367, 9686, 8567, 1564, 77796, 239, 257, 191524]
    assert len(groups.critical_points("CFN", TRIPOD, counts, hidden_root_leaf=True)) == 92


def test_larger_models_are_refused_at_once():
    with pytest.raises(InputError, match="past the limit"):
        groups.critical_points("K3P", TRIPOD, np.ones(64))
