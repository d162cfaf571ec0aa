"""Seeds and counts that a script gets wrong."""

import pytest

from phylolens.core import InputError, family, grammar, hmm, io, mixdom, training
from phylolens.core.alphabet import DNA
from phylolens.core.family import histories
from phylolens.core.tree import parse_newick
from tests.safety.formats import NEWICK, ROWS, block_hmm, chains

MODEL, RECIPE, TREE = mixdom.load("dna"), grammar.load("tkf92"), parse_newick(NEWICK)
RNA = grammar.AnnotatedFamily(ROWS, None)


def placed():
    return family.phylogeny(MODEL, ROWS, TREE)


def beam():
    return histories.composite(MODEL, histories.Histories(placed()))


TAKING_SEEDS = {
    "family.simulate": lambda it: family.simulate(MODEL, TREE, seed=it),
    "progressive": lambda it: histories.progressive(MODEL, placed(), seed=it),
    "Composite.sample": lambda it: beam().sample(1, it),
    "History.rows": lambda it: beam().best().rows(it),
    "Corpus": lambda it: training.Corpus([io.Family("all", ROWS)], seed=it),
    "Plan": lambda it: training.Plan(seed=it),
    "simulate_pairs": lambda it: next(training.simulate_pairs(MODEL, 1, seed=it)),
    "starting_model": lambda it: training.starting_model(DNA, (1, 1, 1), seed=it),
    "Chains.split": lambda it: chains().split(0.5, it),
    "Settings": lambda it: hmm.Settings(seed=it),
    "cross": lambda it: hmm.cross(block_hmm(), block_hmm(), it),
    "fit_context": lambda it: hmm.fit_context(block_hmm(), chains(), seed=it),
    "from_blocks": lambda it: hmm.from_blocks(block_hmm().blocks, "AC", "HEC", it),
    "mutate": lambda it: hmm.mutate(block_hmm(), seed=it),
    "mutate_type": lambda it: hmm.mutate_type(block_hmm(), seed=it),
    "mutations": lambda it: hmm.mutations(block_hmm().blocks[0], it),
    "random_model": lambda it: hmm.random_model(chains(), seed=it),
    "repair": lambda it: hmm.repair(block_hmm(), chains(), it),
    "hmm.simulate": lambda it: hmm.simulate(block_hmm(), 1, 1, it),
    "with_block": lambda it: hmm.with_block(block_hmm(), 0, hmm.Block("zero"), it),
    "examples": lambda it: RNA.examples(1, seed=it),
    "sample_parses": lambda it: grammar.sample_parses(RECIPE, "A", seed=it),
    "grammar.simulate": lambda it: grammar.simulate(RECIPE, seed=it),
}
TAKING_COUNTS = {
    "blocks": lambda it: hmm.random_model(chains(), it),
    "index": lambda it: hmm.mutate(block_hmm(), it),
    "channels": lambda it: hmm.fit_context(block_hmm(), chains(), channels=it),
    "layers": lambda it: hmm.fit_context(block_hmm(), chains(), layers=it),
    "count": RNA.examples,
    "steps": lambda it: grammar.first_steps(RECIPE, it),
    "the longest length": lambda it: grammar.length_distribution(RECIPE, it),
    "longest length": lambda it: family.simulate(MODEL, TREE, lengths=(1, it)),
    "shortest length": lambda it: grammar.simulate(RECIPE, lengths=(it, 9)),
}
WRONG = (-1, 3.5, "4")


@pytest.mark.parametrize("name", TAKING_SEEDS)
def test_a_seed_is_a_whole_number(name):
    for seed in WRONG:
        with pytest.raises(InputError, match="seed must be a whole number"):
            TAKING_SEEDS[name](seed)


@pytest.mark.parametrize("name", TAKING_COUNTS)
def test_a_count_is_a_whole_number(name):
    for count in WRONG:
        with pytest.raises(InputError, match=f"{name} must be a whole number"):
            TAKING_COUNTS[name](count)
