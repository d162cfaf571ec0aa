import numpy as np
import pytest

from phylolens.core import InputError, grammar, io
from phylolens.core.grammar.examples import partners_in
from phylolens.core.grammar.parses import brackets
from tests.core.grammar.oracle import MAKERS, tiny

SEED = b"""# STOCKHOLM 1.0
one   GGGCAUUC
two   GG-CAU.C
#=GC SS_cons <<<<A__a

one   GCCCA
two   G-CCU
#=GC SS_cons >>>>:
//
"""


def simulated(model, count, times, lengths):
    return [
        grammar.Example(parse.x, parse.y, time)
        for time in times
        for parse in grammar.simulate(model.evolve(time), count, lengths=lengths, seed=1)
    ]


@pytest.mark.parametrize("name", MAKERS)
def test_em_never_lowers_the_likelihood(name):
    examples = [*simulated(tiny(name), 6, (0.5, 1.0), (3, 9)), grammar.Example("GGTAGC")]
    values = [it.log_likelihood for it in grammar.train(tiny(name), examples, 4)]
    assert np.diff(values).min() > 0 and values[-1] > values[0] + 1


def test_em_recovers_the_rates_that_made_the_data():
    truth = grammar.links(0.24, 0.3).emit("link", speed=0.4).fragments("link", 0.6)
    start = grammar.links(0.05, 0.1).emit("link", speed=0.8).fragments("link", 0.3)
    fitted = grammar.fit(start, simulated(truth, 250, (1.0,), (0, 1000)), 15).grammar
    found, wanted = grammar.parameters(fitted), grammar.parameters(truth)
    for name, parameter in wanted.items():
        assert found[name].value == pytest.approx(parameter.value, 0.2)


def test_a_known_structure_is_the_only_one_counted():
    family = grammar.read_family(io.Upload("seed.sto", SEED))
    assert brackets(family.partners) == "((((....))))."
    example = family.example("one", "two")
    fitted = grammar.fit(tiny("structure-tree"), [example], 3).grammar
    pairs = fitted.chains["base_pair"].equilibrium
    assert pairs[[6, 9]].sum() > 0.99  # CG and GC
    assert fitted.visits["pair"] == pytest.approx(3.5, abs=0.6)


def test_a_prior_keeps_unseen_options_possible():
    example = grammar.read_family(io.Upload("seed.sto", SEED)).example("one", "two")
    fitted = grammar.fit(tiny("tkfstack"), [example], 3, prior=1).grammar
    assert min(it.value for it in grammar.parameters(fitted).values()) > 1e-3
    assert fitted.chains["stack"].equilibrium.min() > 1e-6


def test_structures_are_read_with_crossing_pairs_dropped():
    assert brackets(partners_in("<<[[..>>]]{.}")) == "((....))..(.)"
    for structure, cause in (("<<>", "never closes"), ("<>>", "unopened")):
        with pytest.raises(InputError, match=cause):
            partners_in(structure)
    with pytest.raises(InputError, match=r"seed\.sto: SS_cons has 12 columns"):
        grammar.read_family(io.Upload("seed.sto", SEED.replace(b">>>>:", b">>>>")))
