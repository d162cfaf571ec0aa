"""Derivations summed straight from the original rules, with no normal form and no kernel."""

from functools import cache
from itertools import product

import numpy as np
from scipy.linalg import expm

from phylolens.core import ctmc, grammar, mixdom
from phylolens.core.alphabet import DNA
from phylolens.core.grammar import recipes


def shortened(model):
    """The same rules with short lists and fast indels, so that tiny strings try every one."""
    values = {"ratio": 0.45, "rate": 0.8, "extension": 0.3}
    found = grammar.parameters(model).items()
    return grammar.with_values(model, {k: values[it.kind] for k, it in found if it.kind in values})


def markov_mixdom():
    random = np.random.default_rng(1)
    exchange = random.random((2, 4, 4))
    return mixdom.Model(
        DNA, 0.3, 0.5, [0.6, 0.4], [0.2, 0.5], [0.4, 0.9], [[0.3, 0.7], [0.5, 0.5]],
        0.4 * random.random((2, 2, 2)), random.dirichlet([2, 2], (2, 2)),
        random.dirichlet([4] * 4, 2), exchange + exchange.swapaxes(1, 2),
    )  # fmt: skip


MAKERS = {
    "tkf91": recipes.tkf91,
    "tkf92": recipes.tkf92,
    "mixdom": lambda: recipes.from_mixdom(markov_mixdom()),
    "l-tkf": lambda: recipes.recursive_domains(DNA),
    "structure-tree": recipes.structure_tree,
    "tkfstack": recipes.tkfstack,
    "genome": recipes.tkf_genome,
    "right": lambda: grammar.links(1, 2).emit("link", side="right").fragments("link", 0.5),
}


@cache
def tiny(name):
    return shortened(MAKERS[name]())


@cache
def transitions(chain, time):
    return expm(time * ctmc.rate_matrix(chain.word_exchangeabilities, chain.equilibrium))


def state(site, text):
    left, right = text[: site.left], text[len(text) - site.right :]
    word = (
        "".join(map("".join, zip(left, right[::-1], strict=True))) if site.paired else left + right
    )
    return int(word.translate(str.maketrans("ACGT", "0123")), 4)


def probability(language, x, y="", *, weights=None, best=False, any_y=False):
    """With `any_y`, the descendant's letters are summed out. Weights may be complex."""
    source, rules = language.rule_set, language.rules
    number = {name: index for index, name in enumerate([*source.by_head, None])}
    heads, firsts, seconds = np.array(
        [[number[it] for it in (rule.head, *rule.children, None, None)[:3]] for rule in rules]
    ).T
    weights = np.array([rule.weight for rule in rules]) if weights is None else weights
    emitting = {
        index: rule.emission
        for index, rule in enumerate(rules)
        if rule.emission and (rule.emission.in_x or not any_y)
    }
    silent, join = np.ones(len(rules)), np.maximum if best else np.add
    silent[list(emitting)] = 0

    def emitted(emission, a, b):
        site, chain = emission.site, source.chains[emission.site.chain]
        takes = emission.in_x, emission.in_y and not any_y
        texts = [text for text, taken in zip((a, b), takes, strict=True) if taken]
        if min(map(len, texts)) < site.left + site.right:
            return 0, None
        states = [state(site, text) for text in texts]
        change = transitions(chain, source.time)[tuple(states)] if len(states) == 2 else 1
        inner = (
            text[site.left : len(text) - site.right] if taken else text
            for text, taken in zip((a, b), takes, strict=True)
        )
        return chain.equilibrium[states[0]] * change, values(*inner)

    @cache
    def values(a, b):
        known = np.zeros(len(rules), weights.dtype)
        for index, emission in emitting.items():
            chance, inner = emitted(emission, a, b)
            known[index] = chance and chance * inner[firsts[index]]
        for i, k in list(product(range(len(a) + 1), range(len(b) + 1)))[1:-1]:
            split = values(a[:i], b[:k])[firsts] * values(a[i:], b[k:])[seconds]
            known = join(known, silent * split)
        here = np.zeros(len(number), weights.dtype)
        while True:
            here[-1] = not a + b
            empty = values("", "") if a + b else here
            same = here[firsts] * empty[seconds]
            same = join(same, empty[firsts] * here[seconds]) if a + b else same
            new = np.zeros_like(here)
            join.at(new, heads, weights * join(known, silent * same))
            new[-1] = here[-1]
            if (abs(new - here) <= 1e-14 * abs(new)).all():
                return new
            here = new

    return values(x, y)[0]
