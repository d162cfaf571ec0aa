import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from phylolens.core import InputError, ctmc, io, mixdom
from tests.core.mixdom.oracle import random_model, transition_matrix

shapes = st.integers(1, 4)
models = st.builds(random_model, st.integers(0, 999), shapes, shapes, shapes)


@given(models, st.floats(0.01, 10))
def test_transitions_equal_the_exploded_model(model, time):
    states, expected = transition_matrix(model, time)
    transitions = mixdom.pair_transitions(model, time)
    assert transitions.states == states
    assert_allclose(transitions.matrix, expected, atol=1e-11)


@given(models, st.sampled_from([0, 1e-12, 1e-5, 1, 1e6]), st.sampled_from([0, 0.5, 1 - 1e-12]))
def test_rows_sum_to_one_at_the_extremes(model, time, ratio):
    model = mixdom.with_values(model, insertion_ratio_1=ratio)
    for transitions in (mixdom.pair_transitions(model, time), mixdom.singlet_transitions(model)):
        assert transitions.matrix.min() >= 0
        assert_allclose(np.delete(transitions.matrix.sum(axis=1), 1), 1, atol=1e-12)


@given(models)
def test_the_singlet_chain_has_the_mean_length(model):
    matrix = mixdom.singlet_transitions(model).matrix
    visits = matrix[0, 2:] @ np.linalg.inv(np.eye(len(matrix) - 2) - matrix[2:, 2:])
    assert visits.sum() == pytest.approx(model.mean_length)


@given(models)
def test_a_saved_model_loads_exactly(tmp_path, model):
    mixdom.save(model, tmp_path / "model.json")
    assert mixdom.load(tmp_path / "model.json") == model == pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"insertion_rates": [0.01, 9]}, "λ = 9 in domain type 2 must be below"),
        ({"domain_deletion_rate": 1e-9}, "of whole domains must be below"),
        ({"deletion_rates": [1, float("nan")]}, r"deletion_rates\[1\].*NaN"),
        ({"domain_weights": [0.5, 0.1]}, "domain_weights must sum to 1"),
        ({"fragment_weights": [[1]]}, "fragment_weights must be a table of 2 × n"),
        ({"extension": [[[1, 0], [0, 0]]] * 2}, "never end"),
        ({"extension": [[[0.7, 0.7], [0, 0]]] * 2}, "at most 1"),
        ({"exchangeabilities": [np.tri(4).tolist()] * 2}, "symmetric"),
        ({"alphabet": "XYZ"}, "alphabet must be"),
        ({"version": 2}, "up to version 1"),
        ({"format": "phylolens-sse"}, "not a phylolens-mixdom file"),
    ],
)
def test_a_bad_model_file_names_its_cause(change, words):
    text = json.dumps(mixdom.to_document(random_model(0)) | change)
    with pytest.raises(InputError, match=f"^my.json: .*{words}"):
        mixdom.load(io.Upload("my.json", text.encode()))


junk = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4
)


@given(st.data(), junk)
def test_damaged_files_raise_only_input_errors(data, value):
    document = mixdom.to_document(random_model(0))
    text = json.dumps(document | {data.draw(st.sampled_from(list(document))): [value]})
    for content in (text, text[: data.draw(st.integers(0, len(text)))]):
        with pytest.raises(InputError):
            mixdom.load(io.Upload("my.json", content.encode()))


def checkpoint(path, model, **classes):
    np.savez(
        path,
        main_ins=model.domain_insertion_rate,
        main_del=model.domain_deletion_rate,
        dom_ins=model.insertion_rates,
        dom_del=model.deletion_rates,
        dom_weights=model.domain_weights.astype(np.float32),
        frag_weights=model.fragment_weights,
        **{"ext_rates": model.extension} | classes,
    )
    return mixdom.load(path)


def test_each_layout_of_checkpoint(tmp_path):
    model, path = random_model(1), tmp_path / "run.npz"
    shared = {"classdist": model.class_weights, "class_pis": model.equilibria}
    found = checkpoint(path, model, **shared, class_S_exch=model.exchangeabilities)
    assert replace(found, domain_weights=model.domain_weights) == model

    one = model.exchangeabilities[0]
    found = checkpoint(path, model, **shared, class_S_exch=one, class_gamma=[1, 3])
    assert_allclose(found.exchangeabilities, [one, 3 * one])

    rates = ctmc.rate_matrix(model.exchangeabilities, model.equilibria)
    own = {"dom_pis": model.equilibria, "dom_Qs": rates, "dom_S_exch": 2 * model.exchangeabilities}
    found = checkpoint(path, model, **own, ext_rates=[[0.1, 0.2], [0.3, 0.4]])
    assert_allclose(found.exchangeabilities, model.exchangeabilities)
    assert_allclose(found.extension[1], np.diag([0.3, 0.4]))
    assert_allclose(found.class_weights[1], [[0, 1], [0, 1]])

    assert_allclose(checkpoint(path, model).equilibria[0], ctmc.lg().equilibrium)


def test_bad_checkpoints(tmp_path):
    path = tmp_path / "run.npz"
    with pytest.raises(InputError, match="damaged"):
        checkpoint(path, random_model(1), ext_rates=np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        mixdom.load(io.Upload("cut.npz", path.read_bytes()[:200]))
    np.savez(path, other=1)
    with pytest.raises(InputError, match="frag_weights"):
        mixdom.load(path)


def test_named_parameters():
    model = random_model(2, domains=3)
    before = mixdom.parameter_values(model)
    changed = mixdom.with_values(model, indel_rate_2=0.5, weight_1=0.9, extension_3_2=0.25)
    after = mixdom.parameter_values(changed)
    assert after["deletion_rate_2"] == 0.5
    assert after["insertion_ratio_2"] == pytest.approx(before["insertion_ratio_2"])
    assert after["weight_2"] / after["weight_3"] == pytest.approx(
        before["weight_2"] / before["weight_3"]
    )
    assert after["extension_3_2"] == pytest.approx(0.25)
    assert_allclose(mixdom.with_values(model, indel_scale=3).indels.rates, 3 * model.indels.rates)
    with pytest.raises(InputError, match=r"nearest are .*indel_rate_"):
        mixdom.with_values(model, indel_rate_9=1)
    with pytest.raises(InputError, match="must be below"):
        mixdom.with_values(model, insertion_ratio_1=1)
