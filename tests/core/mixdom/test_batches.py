import itertools

import numpy as np
import pytest

from benchmarks.gpu.mixdom import model_of, posteriors, related_pairs
from phylolens.core import InputError, ctmc, mixdom
from phylolens.core.compute.devices import agree
from phylolens.core.compute.surface import Axis


def test_a_batch_gives_each_pair_its_own_result():
    model, pairs, times = model_of(3, 2), related_pairs([(30, 41), (0, 3), (17, 5)]), [0.1, 1, 2]
    alone = [mixdom.align(model, *pair, time) for pair, time in zip(pairs, times, strict=True)]
    assert agree(posteriors(mixdom.align_pairs(model, pairs, times)), posteriors(alone))
    assert agree(mixdom.log_likelihoods(model, pairs, times), [it.log_likelihood for it in alone])
    assert len(mixdom.log_likelihoods(model, [], 1)) == len(mixdom.align_pairs(model, [], 1)) == 0


@pytest.mark.parametrize(
    ("pairs", "times", "cause"),
    [
        ([("MK", "MK"), ("MK", "M1")], 1, "sequence 2 of pair 2 has '1'"),
        ([("MK", "MK")], [1, 2], "times"),
        ([("MK", "MK")], np.nan, "time"),
        (["MK", "MK"], 1, "pair 1 must be two strings"),
    ],
)
def test_a_bad_batch_names_the_pair(pairs, times, cause):
    with pytest.raises(InputError, match=cause):
        mixdom.log_likelihoods(model_of(3, 2), pairs, times)


def test_pairs_may_come_lazily_but_two_letters_are_no_pair():
    model, texts = model_of(3, 2), ["MK", "MR", "WK"]
    found = mixdom.log_likelihoods(model, itertools.combinations(texts, 2), 1)
    assert found[2] == pytest.approx(mixdom.log_likelihood(model, "MR", "WK", 1))
    with pytest.raises(InputError, match="pair 1 must be two strings"):
        mixdom.summed_counts(model, texts, 1)


@pytest.mark.cuda
def test_a_whole_warp_crosses_its_edges(gpu, monkeypatch):
    monkeypatch.setattr(gpu, "WARP", 32)
    model, pairs = mixdom.tkf92(0.09, 0.1, 0.5, ctmc.hky()), [("ACGTN" * 7, "GATTACA" * 5)]
    found, expected = (mixdom.align_pairs(model, pairs, 0.4, device=it) for it in ("cuda", "cpu"))
    assert agree(posteriors(found), posteriors(expected))
    assert found[0].rows == expected[0].rows


@pytest.mark.cuda
def test_the_gpu_does_not_underflow_and_knows_the_impossible(gpu):
    model, pairs = model_of(2, 1), [("W" * 230, "MK"), ("MKV", "MKV"), ("MKV", "MRV")]
    found = mixdom.log_likelihoods(model, pairs, [1e-9, 0, 0], device="cuda")
    assert agree(found, mixdom.log_likelihoods(model, pairs, [1e-9, 0, 0], device="cpu"))
    assert found[0] < -745
    assert found[2] == -np.inf
    with pytest.raises(InputError, match="cannot turn one sequence"):
        mixdom.align_pairs(model, pairs[2:], 0, device="cuda")


@pytest.mark.cuda
def test_a_surface_with_holes_is_split_to_fit_the_card(gpu, monkeypatch):
    monkeypatch.setattr(gpu, "free_bytes", lambda: 100_000)
    axes = Axis("insertion_rate_1", 0.001, 1), Axis("weight_2", 0.1, 0.9, log=False)
    found, expected = (
        mixdom.surface(model_of(3, 2), "MKVLA", "MRLA", 1, *axes, points=3, device=it)
        for it in ("cuda", "cpu")
    )
    assert (found.device, expected.device) == ("cuda", "cpu")
    assert 0 < np.isnan(expected.values).sum() < 9
    assert agree(found.values, expected.values)


@pytest.mark.cuda
def test_a_model_too_large_for_a_block_is_refused(gpu, monkeypatch):
    monkeypatch.setattr(gpu, "WARP", 32)
    with pytest.raises(InputError, match="shared memory; use device cpu"):
        mixdom.log_likelihoods(model_of(20, 4), [("MK", "MK")], 1, device="cuda")
