import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from phylolens.core import mixdom
from tests.core.mixdom.oracle import Oracle, all_alignments, random_model, random_sequence


def best_path_of(oracle, rows):
    """Viterbi along fixed columns."""
    best = np.append(0, np.full(len(oracle.steps) - 1, -np.inf))
    for column in zip(*rows, strict=True):
        a, b = (max("ACGT".find(letter), 0) for letter in column)
        fits = (oracle.takes == [letter != "-" for letter in column]).all(axis=1)
        emitted = np.where(fits, oracle.emitted[:, a, b], -np.inf)
        best = (best[:, None] + oracle.steps).max(axis=0) + np.append([-np.inf] * 2, emitted)
    return (best + oracle.steps[:, 1]).max()


@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(0, 3))
@example(1, 2, 12)
def test_every_alignment_comes_once_in_order_and_the_shares_add_up_to_one(seed, m, n):
    model, random = random_model(seed), np.random.default_rng(seed)
    x, y = random_sequence(random, m), random_sequence(random, n)
    found, oracle = list(mixdom.ranked_alignments(model, x, y, 0.7)), Oracle(model, x, y, 0.7)
    assert sorted(it.rows for it in found) == sorted(all_alignments(x, y))
    expected = sorted((best_path_of(oracle, it.rows) for it in found), reverse=True)
    assert [it.log_best_path for it in found] == pytest.approx(expected)
    assert found[-1].log_held == pytest.approx(0, abs=1e-9)


def test_across_many_tiles_the_scores_are_those_of_the_alignments():
    model, random = random_model(3), np.random.default_rng(3)
    x, y = random_sequence(random, 70), random_sequence(random, 55)
    found = list(itertools.islice(mixdom.ranked_alignments(model, x, y, 0.7), 40))
    oracle = Oracle(model, x, y, 0.7)
    assert found[0].log_best_path == pytest.approx(oracle.viterbi())
    assert len({it.rows for it in found}) == 40
    assert np.diff([it.log_best_path for it in found]).max() < 1e-9
    for each in found[::5]:
        assert each.log_best_path == pytest.approx(best_path_of(oracle, each.rows))
        summed = mixdom.alignment_log_likelihood(model, each.rows, 0.7)
        assert each.log_posterior == pytest.approx(summed - oracle.log_likelihood())
