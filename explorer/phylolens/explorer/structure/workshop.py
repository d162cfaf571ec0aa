"""The labelled data that edits and evolution draw on, and edits by hand."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from phylolens.core import InputError, hmm
from phylolens.core.compute.threads import Progress
from phylolens.core.errors import notify

HELD_OUT = hmm.Settings().held_out
_SIMULATED = 500, 200  # chains, and their length

Operator = Callable[[hmm.BlockHMM, np.random.Generator], hmm.BlockHMM]


@dataclass(frozen=True, eq=False)
class Material:
    """The user's labelled chains, or else chains simulated from a model."""

    source: hmm.Chains | hmm.BlockHMM

    @cached_property
    def chains(self) -> hmm.Chains:
        own = isinstance(self.source, hmm.Chains) and self.source
        return own or hmm.simulate(self.source, *_SIMULATED, seed=0)  # type: ignore[arg-type]

    @cached_property
    def parts(self) -> tuple[hmm.Chains, hmm.Chains]:
        """To fit, and to judge by."""
        return self.chains.split(HELD_OUT)

    @cached_property
    def judge(self) -> Callable[[hmm.BlockHMM], hmm.Evaluation]:
        """On the blocks alone, as evolution does."""
        return lru_cache(4)(lambda model: hmm.evaluate(model.without_context(), self.parts[1]))

    @property
    def is_own(self) -> bool:
        return isinstance(self.source, hmm.Chains)

    def __str__(self) -> str:
        if self.is_own:
            return f"Your {len(self.chains):,} labelled chains; {HELD_OUT:.0%} are held out."
        return f"{_SIMULATED[0]} chains simulated from the model; {HELD_OUT:.0%} are held out."

    def random_layout(self, blocks: int, seed: np.random.Generator | int) -> hmm.BlockHMM:
        fitted = self.parts[0]
        return hmm.train(hmm.random_model(self.chains, blocks, seed), fitted, 15)


def suited(chains: hmm.Chains, model: hmm.BlockHMM) -> tuple[Material, hmm.BlockHMM]:
    """The chains in the model's terms, or if they have none, a first model for them."""
    if not all(part.run_lengths for part in Material(chains).parts):
        raise InputError("too few of the chains have labels to keep some apart")
    if chains.alphabet == model.alphabet:
        try:
            return Material(chains.in_terms_of(model.alphabet, model.labels)), model
        except InputError:
            pass
    notify(
        "these data have another alphabet or other labels, "
        "so the model is now a random layout fitted to them"
    )
    material = Material(chains)
    return material, material.random_layout(max(10, 2 * len(chains.labels)), 0)


@dataclass(frozen=True)
class Edit:
    """A change by hand, followed by Baum-Welch."""

    base: hmm.BlockHMM
    operator: Operator
    material: Material
    passes: int
    seed: tuple[int, int]
    shaped: int | None = None  # the block, if this edit sets its shape

    def made(self, progress: Progress | None = None) -> hmm.BlockHMM:
        child = self.operator(self.base, np.random.default_rng(self.seed))
        if child is self.base:
            return child
        trained = hmm.train(child, self.material.parts[0], self.passes, progress=progress)
        return replace(trained, context=self.base.context)


def difference(before: hmm.BlockHMM, after: hmm.BlockHMM) -> tuple[list[int], str]:
    """The blocks that changed, and a sentence on them."""
    changed = [k for k, block in enumerate(after.blocks) if (block,) != before.blocks[k : k + 1]]
    if len(changed) == 1 and changed[0] < len(before.blocks):
        index = changed[0]
        return (
            changed,
            f"Block {index + 1} was: {before.blocks[index]}. It is now: {after.blocks[index]}.",
        )
    numbers = ", ".join(str(index + 1) for index in changed) if len(changed) < 9 else len(changed)
    return (
        changed,
        f"New blocks: {numbers}{' in all' * (len(changed) > 8)}."
        if changed
        else "The parameters changed.",
    )
