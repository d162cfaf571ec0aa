import itertools
import math

import numpy as np
import pytest

from phylolens.core import InputError, ctmc, mixdom, tkf
from phylolens.core.alphabet import PROTEIN
from phylolens.core.mixdom.transducers import Machine, compose, reduced_kernel
from phylolens.core.mixdom.transducers.routes import EXTEND, RENEW
from tests.core.mixdom import oracle

HKY = ctmc.hky(2.0, [0.1, 0.2, 0.3, 0.4])
MODELS = [
    oracle.random_model(0),
    oracle.random_model(1, 3, 2, 3),
    mixdom.tkf92(0.2, 0.25, 0.6, HKY),
    mixdom.tkf91(0.2, 0.25, HKY),
]


def drawn(generator, random):
    """What one random path of a generator writes."""
    state, written = 0, []
    while state != 1:
        arcs = generator.arcs.at(generator.arcs.sources == state)
        arc = arcs.at(random.choice(len(arcs.weights), p=arcs.weights))
        state = arc.targets
        written += generator.outputs[arc.writes - 1 : arc.writes]
    return written


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("time", [0.0, 0.6])
def test_singlet_composed_with_transducer_is_the_pair_hmm(model, time):
    pair = mixdom.labelled_pair(model, time)
    for x, y in (("", ""), ("A", ""), ("", "CG"), ("ACGNT", "ACGTT"), ("GATTACAGG", "TTCG")):
        assert pair.log_likelihood(x, y) == pytest.approx(mixdom.log_likelihood(model, x, y, time))


@pytest.mark.parametrize("model", MODELS)
def test_transducers_sum_to_one_and_keep_the_equilibrium(model):
    labelled, reduced = mixdom.labelled_pair(model, 0.6), reduced_kernel(model, 0.6)
    random = np.random.default_rng(0)
    for singlet, transducer in (
        (labelled.singlet, labelled.transducer),
        (reduced.singlet_machine(), reduced.transducer()),
    ):
        later = compose(singlet, transducer)
        for labels in ([], *(drawn(singlet, random) for _ in range(3))):
            assert transducer.weight(labels, None) == pytest.approx(1)
            assert later.weight(None, labels) == pytest.approx(singlet.weight(None, labels))


def test_spelled_machines_give_the_pair_likelihood():
    model = oracle.random_model(3, 1, 1, 2)
    pair = mixdom.labelled_pair(model, 0.6)
    singlet, transducer = pair.spelled(pair.singlet), pair.spelled(pair.transducer)
    arcs = compose(singlet.copying(), transducer)
    letters = np.array([0, *(1 + "ACGT".index(symbol[0]) for symbol in singlet.outputs)])
    plain = arcs.arcs._replace(reads=letters[arcs.arcs.reads], writes=letters[arcs.arcs.writes])
    found = Machine(arcs.states, tuple("ACGT"), tuple("ACGT"), plain).weight("ACG", "TG")
    assert math.log(found) == pytest.approx(mixdom.log_likelihood(model, "ACG", "TG", 0.6))


@pytest.mark.parametrize("model", MODELS[:2])
def test_open_point_1_the_route_sum_is_joint_and_agrees_with_the_labelled_machines(model):
    kernel, labelled = reduced_kernel(model, 0.6), mixdom.labelled_pair(model, 0.6).composed
    link = tkf.fates(*model.indels.rates[1], 0.6)
    weights = kernel.routes[:, 1, 1] / kernel.singlet_routes[:, 1, 1]
    assert weights[[EXTEND, RENEW]] == pytest.approx([1, link.no_birth * link.survives])
    assert kernel.joint.sum(axis=1) == pytest.approx(1)

    names = kernel.singlet_machine().outputs
    tuples = np.append(0, 1 + np.arange(len(labelled.outputs)) // 3)
    arcs = labelled.arcs._replace(
        reads=tuples[labelled.arcs.reads], writes=tuples[labelled.arcs.writes]
    )
    summed = Machine(labelled.states, names, names, arcs)
    composed = compose(kernel.singlet_machine().copying(), kernel.transducer())
    for x, y in itertools.product([(), names[:1], names[1:3], names[::-1][:3]], repeat=2):
        assert composed.weight(x, y) == pytest.approx(summed.weight(x, y))

    # Used as a transducer just as it is, the route sum would count the ancestor's prior twice.
    prior = kernel.singlet_machine().weight(None, names[:2])
    assert summed.weight(names[:2], None) == pytest.approx(prior)
    assert prior < 0.1


@pytest.mark.parametrize("model", MODELS[:3])
def test_open_point_2_the_boundaries_need_a_state_for_leading_insertions(model):
    kernel = reduced_kernel(model, 0.6)
    transducer, tuples = kernel.transducer(), len(kernel.singlet) - 1
    assert transducer.weight([], []) == pytest.approx(
        math.exp(
            mixdom.log_likelihood(model, "", "", 0.6) - mixdom.singlet_log_likelihood(model, "")
        )
    )
    assert transducer.weight([], None) == pytest.approx(1)

    # With an empty ancestor, every path inserts and then ends. Dividing by the singlet's step from
    # the *inserted* tuple, as a machine of 3NF + 2 states must, does not sum to 1.
    inserts = np.r_[1 + tuples : 1 + 2 * tuples, 1 + 3 * tuples : 1 + 4 * tuples]
    joint, ends = kernel.joint, np.tile(kernel.singlet[1:, 0], 2)
    visits = joint[0, inserts] @ np.linalg.inv(np.eye(2 * tuples) - joint[np.ix_(inserts, inserts)])
    forgetful = joint[0, 0] / kernel.singlet[0, 0] + visits @ (joint[inserts, 0] / ends)
    assert abs(forgetful - 1) > 0.01


def test_a_machine_too_large_to_spell_is_refused():
    pair = mixdom.labelled_pair(oracle.random_model(0, 4, 2, 16, PROTEIN), 0.5)
    with pytest.raises(InputError, match="arcs; the limit is"):
        pair.spelled(pair.transducer)
