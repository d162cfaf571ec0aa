import itertools
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylolens.core import InputError, ctmc, mixdom
from phylolens.core.mixdom import transducers
from phylolens.core.mixdom.transducers import Machine, compose, intersect
from phylolens.core.mixdom.transducers.machine import arcs_from

SYMBOLS = ("a", "b")


def random_machine(seed):
    """With no cycle, and with states that both read and move silently."""
    random, order = np.random.default_rng(seed), np.array([0, 2, 3, 1])
    steps = np.sort([random.choice(4, 2, replace=False) for _ in range(12)], axis=1)
    reads, writes = random.integers(0, 3, (2, 12))
    arcs = arcs_from(*order[steps].T, reads, writes, random.random(12))
    return Machine(("S", "E", "p", "q"), SYMBOLS, SYMBOLS, arcs)


def paths(machine):
    """What each path reads and writes, and its weight."""
    inputs, outputs, waiting = ("", *machine.inputs), ("", *machine.outputs), [(0, "", (), 1.0)]
    while waiting:
        state, read, written, weight = waiting.pop()
        if state == 1:
            yield read, tuple(filter(None, written)), weight
        for _, to, a, b, step in zip(*machine.arcs.at(machine.arcs.sources == state), strict=True):
            waiting.append((to, read + inputs[a], (*written, outputs[b]), weight * step))


def summed(entries):
    totals = {}
    for *key, weight in entries:
        totals[tuple(key)] = totals.get(tuple(key), 0) + weight
    return totals


@given(st.integers(0, 999), st.integers(0, 999))
def test_products_equal_sums_over_pairs_of_paths(one, other):
    first, second = random_machine(one), random_machine(other)
    pairs = list(itertools.product(paths(first), paths(second)))
    chained = summed((x, z, v * w) for (x, y, v), (read, z, w) in pairs if "".join(y) == read)
    assert summed(paths(compose(first, second))) == pytest.approx(chained)

    def tape(written, side):
        return tuple(pair.split("|")[side] for pair in written if pair.split("|")[side] != "-")

    forked = summed((x, y, z, v * w) for (x, y, v), (read, z, w) in pairs if x == read)
    found = summed((x, tape(y, 0), tape(y, 1), w) for x, y, w in paths(intersect(first, second)))
    assert found == pytest.approx(forked)


def test_a_root_and_two_branches_give_the_pair_likelihood():
    model = mixdom.tkf91(0.2, 0.3, ctmc.hky(2.0, [0.1, 0.2, 0.3, 0.4]))
    branches = [
        compose(mixdom.distil(model, time).transducer(), Machine.only(leaf, "ACGT"))
        for time, leaf in ((0.2, "ACG"), (0.5, "TG"))
    ]
    tree = compose(mixdom.distil(model, 0).singlet_machine(), intersect(*branches))
    assert math.log(tree.total()) == pytest.approx(mixdom.log_likelihood(model, "ACG", "TG", 0.7))


def test_what_cannot_be_computed_is_refused():
    machine = mixdom.distil(mixdom.load("dna"), 0.1).singlet_machine()
    with pytest.raises(InputError, match="too small"):
        machine.weight(None, "ACGT" * 150)
    with pytest.raises(InputError, match="no symbol 'Z'"):
        machine.weight(None, "AZ")
    with pytest.raises(InputError, match="must read what the first writes"):
        compose(machine, random_machine(0))


def test_openfst_text_reads_back():
    machine = random_machine(3)
    *lines, final = transducers.format_openfst(machine).splitlines()
    codes = dict(line.split() for line in transducers.format_symbols(SYMBOLS).splitlines())
    rows = [line.split("\t") for line in lines]
    table = np.array([(s, t, codes[a], codes[b], cost) for s, t, a, b, cost in rows], float).T
    again = Machine(machine.states, SYMBOLS, SYMBOLS, arcs_from(*table[:4], np.exp(-table[4])))
    assert (rows[0][0], final, codes["<eps>"]) == ("0", "1", "0")
    assert summed(paths(again)) == pytest.approx(summed(paths(machine)))


def test_graphviz_has_each_edge_once_and_keeps_names_as_text():
    machine = random_machine(3)
    named = Machine(("S", "E", 'p"];', "q\\"), SYMBOLS, SYMBOLS, machine.arcs)
    text = transducers.format_graphviz(named)
    edges = [tuple(map(int, edge)) for edge in re.findall(r"(\d+) -> (\d+)", text)]
    assert edges == sorted(set(zip(*machine.arcs[:2], strict=True)))
    assert r'label="p\"];"' in text
    assert r'label="q\\"' in text
