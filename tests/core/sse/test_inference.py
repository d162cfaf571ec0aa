import json
import math

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.optimize import brentq

from phylolens.core import InputError, sse
from phylolens.core.sse.files import from_document, to_document
from phylolens.core.tree import random_tree

BISSE = sse.bisse(lambda0=0.2, lambda1=0.4, mu0=0.05, mu1=0.1, q01=0.05, q10=0.08)


def test_a_yule_fit_and_its_interval_have_closed_forms():
    tree = random_tree(60, height=5.0, seed=1)
    fit = sse.Likelihood(sse.birth_death().constrain(mu=0), tree).fit()
    rate = 58 / np.nansum(tree.lengths)
    assert fit.parameters["lambda"] == pytest.approx(rate, rel=1e-5)
    assert fit.aicc == pytest.approx(2 - 2 * 58 * (math.log(rate) - 1) + 4 / 58)
    ends = [
        brentq(lambda x: 58 * (math.log(x) - x + 1) + 1.92073, *it) for it in ((0.1, 1), (1, 9))
    ]
    assert fit.intervals()["lambda"] == pytest.approx(rate * np.array(ends), rel=1e-4)


def test_a_fit_reaches_zero_and_its_intervals_sit_on_the_profile():
    data = sse.simulate(BISSE.with_values(q10=0), 400, root={0: 1}, seed=2)
    likelihood = sse.Likelihood(BISSE, data.tree, data.traits, root={"0": 1})
    fit = likelihood.fit()
    assert fit.parameters["q10"] == 0 and fit.log_likelihood > likelihood(q10=0)
    low, high = fit.intervals("q10")["q10"]
    held = likelihood.with_model(BISSE.constrain(q10=high)).fit()
    assert low == 0 and fit.log_likelihood - held.log_likelihood == pytest.approx(1.9207, abs=2e-3)


def test_the_table_weighs_a_congruence_class_once():
    cid4 = sse.load("CID4")
    data = sse.simulate(cid4, 150, seed=4)
    renamed = from_document(json.loads(json.dumps(to_document(cid4)).replace('"q"', '"pace"')))
    renamed = renamed.named("renamed")
    idle = sse.expand(cid4, preserve_waiting_times=False).named("idle")
    models = [sse.load("COR8-C"), cid4, idle, renamed, sse.load("EHE8-C")]
    table = sse.compare(sse.Likelihood(cid4, data.tree, data.traits), models, starts=6)
    entries = {entry.name: entry for entry in table.entries}
    assert [entries[it.name].congruent_with for it in models] == [
        "CID4",
        None,
        "CID4",
        "CID4",
        None,
    ]
    assert entries["idle"].fit.aic == pytest.approx(entries["CID4"].fit.aic)
    assert "q_hidden not identifiable" in entries["idle"].notes
    odds = math.exp((entries["EHE8-C"].fit.aic - entries["CID4"].fit.aic) / 2)
    assert entries["CID4"].weight == pytest.approx(odds / (1 + odds))
    with pytest.raises(InputError, match="one tree, trait"):
        sse.rank([table.best, sse.Likelihood(sse.load("M1"), data.tree).fit(starts=1)])


def test_simulated_counts_have_the_mean_of_the_branching_process():
    model = sse.bisseness(mu0=0, mu1=0).constrain(p0a=1)
    mean = model.transition_matrix - np.diag(model.speciation_rates)
    first = np.zeros(2)
    for event, rate in model.values.items():
        for daughter in event[1:] if len(event) == 3 else ():
            mean[int(event[0]), int(daughter)] += rate
            first[int(daughter)] += rate * (event[0] == "0") / model.speciation_rates[0]
    random = np.random.default_rng(0)
    runs = [
        list(sse.simulate(model, age=6, root="0", seed=random).traits.values()) for _ in range(500)
    ]
    counts = np.array([[run.count("0"), run.count("1")] for run in runs])
    errors = counts.std(axis=0) / math.sqrt(len(runs))
    assert (abs(counts.mean(axis=0) - first @ expm(6 * mean)) < 3.5 * errors).all()


def test_the_score_averages_zero_over_simulated_trees():
    """The simulator and the likelihood must agree on extinction, sampling and conditioning."""
    model, random, scores = sse.geosse(xA=0.12, xB=0.2), np.random.default_rng(1), []
    options = {"sampling": [0.9, 0.5, 0.7], "root": [0.5, 0.3, 0.2]}
    for _ in range(300):
        data = sse.simulate(model, age=8, seed=random, **options)
        likelihood = sse.Likelihood(model, data.tree, data.traits, **options)
        values = likelihood.on_this_thread(likelihood.point + 1e-6 * np.eye(8, 7, -1))
        scores.append((values[1:] - values[0]) / 1e-6)
    assert (abs(np.mean(scores, axis=0)) < 3.5 * np.std(scores, axis=0) / math.sqrt(300)).all()


def test_a_simulation_has_the_sampled_tips_asked_for():
    data = sse.simulate(BISSE, 500, sampling=[0.3, 0.6], seed=0)
    assert len(data.traits) == 500 and np.ptp(data.tree.depths[data.tree.tips]) < 1e-12
    with pytest.raises(InputError, match="failed to grow"):
        sse.simulate(BISSE.with_values(mu0=5, mu1=5), 100)


def test_the_semi_congruent_model_wins_by_no_more_than_its_two_parameters():
    *_, result = sse.semi_congruence_experiment([100], 30)
    assert result.differences[100].max() <= 4 + 1e-6
    assert result.share(100) == pytest.approx(0.56, abs=0.27)
