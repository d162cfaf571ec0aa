"""Which pairs of a family to learn from."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers

_BLOCK = 400  # a larger family is cut into random blocks, so that the work stays linear
_MOST_COLUMNS = 2000  # that are compared


def choose_pairs(
    rows: NDArray[np.uint8], letters: int, aligned: bool, distant: int, random: np.random.Generator
) -> tuple[Integers, Floats]:
    """Pairs of rows, and a rough distance for each in substitutions per site.

    First come the *cherries*: the closest two rows, then the closest two of the rest, and so
    on. Each of `distant` further rounds pairs the rows at random.
    """
    pairs, identities = [], []
    for block in np.array_split(random.permutation(len(rows)), -(-len(rows) // _BLOCK)):
        identity = (_identity if aligned else _word_identity)(rows[block], letters)
        chosen, half = dict.fromkeys(_cherries(identity)), len(block) // 2
        for _ in range(distant if len(block) > 2 else 0):
            drawn = np.sort(random.permutation(len(block))[: 2 * half].reshape(half, 2))
            chosen |= dict.fromkeys(map(tuple, drawn.tolist()))
        within = np.array(list(chosen))
        pairs.append(block[within])
        identities.append(identity[within[:, 0], within[:, 1]])
    # The distance if site rates vary exponentially, held back from its pole.
    saturated = 1 - 1 / letters
    changed = np.minimum((1 - np.concatenate(identities)) / saturated, 0.85)
    return np.concatenate(pairs), saturated * changed / (1 - changed)


def _cherries(identity: Floats) -> list[tuple[int, int]]:
    free, found = np.where(np.tri(len(identity), dtype=bool), -1, identity), []
    for _ in range(len(identity) // 2):
        pair = divmod(int(free.argmax()), len(free))
        free[pair, :] = free[:, pair] = -1
        found.append(pair)
    return found


def _identity(rows: NDArray[np.uint8], letters: int) -> Floats:
    """The share of equal letters in shared columns. A short overlap earns little trust."""
    rows = rows[:, :: rows.shape[1] // _MOST_COLUMNS + 1]
    present = (rows < letters).astype(np.float32)
    by_letter = (rows[:, :, None] == np.arange(letters, dtype=np.uint8)).astype(np.float32)
    by_letter = by_letter.reshape(len(rows), rows.shape[1] * letters)
    return (by_letter @ by_letter.T).astype(float) / (present @ present.T + 1)


def _word_identity(rows: NDArray[np.uint8], letters: int) -> Floats:
    """The same, guessed from the short words that unaligned rows share."""
    size = 3 if letters > 4 else 7
    has = np.zeros((len(rows), letters**size), np.float32)
    for own, row in zip(has, rows, strict=True):
        residues = row[row < letters][:_MOST_COLUMNS].astype(int)
        if len(residues) >= size:
            own[np.convolve(residues, letters ** np.arange(size), "valid")] = 1
    words = has.sum(axis=1, dtype=float)
    shared = has @ has.T - np.outer(words, words) / letters**size
    return np.clip(shared / (np.minimum.outer(words, words) + 1), 0, 1) ** (1 / size)
