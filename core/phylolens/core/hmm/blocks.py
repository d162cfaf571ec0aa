"""The four kinds of block (Won et al. 2007), and how a row of them is wired."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..errors import InputError, quoted

LINEAR, SELF_LOOP, FORWARD_JUMP, ZERO = KINDS = ("linear", "self-loop", "forward-jump", "zero")
MAX_BLOCKS, MAX_BLOCK_LENGTH, MAX_STATES = 200, 50, 1000


class SizeError(InputError):
    """A layout with no states, or with too many."""


@dataclass(frozen=True)
class Block:
    """A run of `length` states that all carry `label`. Each state leads to the next.

    In a self-loop block each state also leads to itself. In a forward-jump block the first state
    also leads to the last `jumps` states. A zero block has no states and no label. The states of
    a `tied` block share their emissions, and their loops or their branches are equally likely.
    """

    kind: str
    label: str = ""
    length: int = 0
    jumps: int = 0
    tied: bool = False

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"a block is {', '.join(KINDS)}, not {quoted(self.kind)}")
        lengths = {ZERO: (0, 0), FORWARD_JUMP: (3, MAX_BLOCK_LENGTH)}
        self._check_count("length", *lengths.get(self.kind, (1, MAX_BLOCK_LENGTH)))
        self._check_count("jumps", *((1, self.length - 2) if self.kind == FORWARD_JUMP else (0, 0)))
        if not isinstance(self.label, str) or len(self.label) != (self.kind != ZERO):
            wanted = "no label" if self.kind == ZERO else "a label of one character"
            raise InputError(f"a {self.kind} block has {wanted}, not {quoted(self.label)}")
        if self.tied not in (False, True) or (self.tied and self.kind in (LINEAR, ZERO)):
            raise InputError("only self-loop and forward-jump blocks can be tied")

    def _check_count(self, name: str, low: int, high: int) -> None:
        found = getattr(self, name)
        if not isinstance(found, int) or not low <= found <= high:
            wanted = f"{low} to {high}" if high > low else low
            raise InputError(
                f"this {self.kind} block's {name} must be {wanted}, not {quoted(found)}"
            )

    @classmethod
    def nearest(cls, kind: str, label: str, length: int, jumps: int, tied: bool) -> "Block":
        """The valid block of this kind that is closest to the other values."""
        if kind == ZERO:
            return cls(ZERO)
        length = max(length, 3 if kind == FORWARD_JUMP else 1)
        jumps = min(max(jumps, 1), length - 2) if kind == FORWARD_JUMP else 0
        return cls(kind, label, length, jumps, tied and kind != LINEAR)

    def __str__(self) -> str:
        if self.kind == ZERO:
            return "zero block"
        states = f"{self.length} state{'s' * (self.length > 1)}"
        jumps = f", {self.jumps} jump{'s' * (self.jumps > 1)}" if self.jumps else ""
        return f"{'tied ' * self.tied}{self.kind} {self.label}, {states}{jumps}"


class Wiring(NamedTuple):
    """Where the blocks' states lie. States are numbered block by block."""

    live: Integers  # the blocks that have states
    first: Integers  # for each of those, its first state
    last: Integers
    block: Integers  # for each state, its block
    head: Integers  # the first state of that block
    tie: Integers  # the state whose parameters it shares, which may be itself
    loops: NDArray[np.bool_]
    jumped_to: NDArray[np.bool_]


@lru_cache(256)
def wiring_of(blocks: tuple[Block, ...]) -> Wiring:
    lengths = np.array([block.length for block in blocks], np.int64)
    if not 0 < lengths.sum() <= MAX_STATES or len(blocks) > MAX_BLOCKS:
        raise SizeError(
            f"a model has 1 to {MAX_STATES:,} states in at most {MAX_BLOCKS} blocks, "
            f"not {lengths.sum():,} in {len(blocks)}"
        )
    ends, live = lengths.cumsum(), np.flatnonzero(lengths)
    owner, states = np.repeat(np.arange(len(blocks)), lengths), np.arange(ends[-1])
    head = (ends - lengths)[owner]
    tied, loops, jumps = np.array([(b.tied, b.kind == SELF_LOOP, b.jumps) for b in blocks]).T
    return Wiring(
        live,
        (ends - lengths)[live],
        ends[live] - 1,
        owner,
        head,
        np.where(tied[owner], head, states),
        loops[owner] > 0,
        states >= (ends - jumps)[owner],
    )


def impossible_runs(blocks: Sequence[Block], label: str, lengths: Iterable[int]) -> list[int]:
    """Those of the `lengths` that no series of blocks with this label adds up to."""
    lengths = sorted(lengths)
    own = [block for block in blocks if block.label == label]
    looping = min((b.length for b in own if b.kind == SELF_LOOP), default=math.inf)
    steps = {step for block in own for step in (block.length, *range(2, block.jumps + 2))}
    longest = max((length for length in lengths if length < looping), default=0)
    reached, mask = 1, (2 << longest) - 1  # bit n says that n symbols can be emitted
    for step in steps:
        while step <= longest:
            reached, step = (reached | reached << step) & mask, 2 * step
    return [length for length in lengths if length < looping and not reached >> length & 1]
