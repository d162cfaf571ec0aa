"""The sequence-only grammar whose posteriors give the first alignment envelope."""

from functools import lru_cache

import numpy as np

from .chains import Chain
from .elaborations import Step
from .model import Grammar, PairGrammar, from_steps
from .parts import Links


@lru_cache(maxsize=8)
def guide_for(grammar: Grammar) -> Grammar:
    """A sequence-only grammar with the same mean rates of substitution and of indels."""
    letters = len(grammar.alphabet.residues)
    flux, shares = np.zeros((letters, letters)), np.full(letters, 1e-9)
    for name, site in grammar.sites.items():
        chain, width = grammar.chains[site.chain], site.left + site.right
        for digits in np.indices([letters] * width).reshape(width, -1):
            spells = np.eye(letters)[digits]
            flux += grammar.visits[name] * spells.T @ chain.flux @ spells
            shares += grammar.visits[name] * chain.equilibrium @ spells
    length = shares.sum()
    deaths = sum(
        grammar.visits[part.children[0]]
        / grammar.parts[part.children[0]].repeats
        * part.deletion_rate
        for part in grammar.parts.values()
        if isinstance(part, Links)
    )
    # Even a grammar with almost no indels must leave the guide free to try some.
    rate = min(2.5 * deaths / length + 0.01, 1e3)
    exchange = np.minimum(flux * length / np.outer(shares, shares) + 1e-3, 1e5)
    rates = {"insertion_rate": 0.98 * rate, "deletion_rate": rate}
    steps: list[Step] = [
        {"step": "links", "part": "sequence", "link": "link", **rates},
        {"step": "emit", "part": "link", "chain": "mean"},
        {"step": "mix", "part": "link", "components": {"short": 0.9, "long": 0.1}},
        {"step": "fragments", "part": "link", "extension": [[0.4, 0], [0, 0.9]]},
    ]
    mean = Chain((exchange + exchange.T) / 2, shares / length)
    return from_steps(steps, grammar.alphabet, {"mean": mean})


@lru_cache(maxsize=32)
def guide_at(grammar: Grammar, time: float) -> PairGrammar:
    return guide_for(grammar).evolve(time)
