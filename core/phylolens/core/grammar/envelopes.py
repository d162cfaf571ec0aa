"""Alignment and fold envelopes: the cells worth visiting, judged by cheaper parses.

A sequence-only pair grammar says how likely each cutpoint is, and the singlet grammar says how
likely each span of each sequence is to be the yield of a nonterminal. A cell needs all four.
"""

import math
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Integers, non_negative_number
from ..compute.threads import Progress
from ..errors import InputError, notify
from . import cells
from .cells import MAX_BYTES, Envelope, check_size
from .chains import Chain
from .chart import Chart
from .elaborations import Step
from .layout import FIRST_CELL
from .model import Grammar, Language, PairGrammar, from_steps
from .parts import Links
from .program import Codes, Packed

MAX_CONTEXT_FREE_LETTERS = 600  # in each sequence of a pair
_MAX_CUTPOINTS = 7000
_ALWAYS_EXACT = 10_000  # cells; choosing among fewer takes longer than visiting them all
_MAX_ENVELOPE_SPLITS = 3e8
_UNSHARED_FORK = 1e-3
NO_LETTERS = np.zeros(0, dtype=np.int64)


def check_exact(packed: Packed, codes: Codes, keep: bool = True) -> None:
    """Refuse an exact parse that is past the limits, before anything large is allocated."""
    rows, columns = lengths = len(codes[0]), len(codes[1])
    if packed.side:
        size = (rows + 1) * (columns + 1) * cells.cell_bytes(packed.program, 2 * keep)
        check_size(lengths, size, 0, "use shorter sequences, or the Pair explorer for MixDom")
    else:
        size = cells.all_cells(lengths) * cells.cell_bytes(packed.program, 1 + keep)
        splits = math.comb(rows + 3, 3) * math.comb(columns + 3, 3) * bool(len(packed.forks))
        advice = "switch the envelopes on" if rows and columns else "use a shorter sequence"
        check_size(lengths, size, splits, advice)


def exact(packed: Packed, codes: Codes, keep: bool = True) -> Envelope:
    """Every cell that the grammar can use."""
    check_exact(packed, codes, keep)
    lengths = len(codes[0]), len(codes[1])
    return cells.regular(lengths, packed.side) if packed.side else cells.whole(lengths)


def needs_envelopes(language: Language, codes: Codes, cutoff: float) -> bool:
    if not 0 <= non_negative_number("cutoff", cutoff) < 1:
        raise InputError(f"cutoff must be below 1, not {cutoff:g}")
    lengths = len(codes[0]), len(codes[1])
    if not cutoff or not min(lengths) or language.is_regular:
        return False
    if max(lengths) > MAX_CONTEXT_FREE_LETTERS:
        raise InputError(
            f"a sequence has {max(lengths):,} letters, past the limit of "
            f"{MAX_CONTEXT_FREE_LETTERS} for a pair under a context-free grammar"
        )
    return cells.all_cells(lengths) > _ALWAYS_EXACT


def fold_scores(grammar: Grammar, codes: Integers) -> Floats:
    """(i, j, 2): log P(a nonterminal yields just letters i to j), and that it is a left child."""
    pair = codes, NO_LETTERS
    chart = Chart(grammar.packed, pair, envelope := exact(grammar.packed, pair))
    usage, inner = chart.usage(), slice(FIRST_CELL, -1)
    spans = np.eye(len(codes) + 1)[:, :, None].repeat(2, axis=2)
    # Any span can be a left child if its sibling is in the other sequence alone.
    both = np.column_stack([usage.cells, usage.leads + _UNSHARED_FORK * usage.cells])
    spans[envelope.start[inner] - 1, envelope.end[inner] - 1] = both[inner]
    return _log(spans)


def cutpoint_scores(guide: PairGrammar, codes: Codes) -> Floats:
    """(i, k): log P(the alignment passes between x[:i], y[:k] and what follows)."""
    chart = Chart(guide.packed, codes, exact(guide.packed, codes))
    passes = np.append(chart.usage().cells[-2 : FIRST_CELL - 1 : -1], 1)
    return _log(passes).reshape(len(codes[0]) + 1, len(codes[1]) + 1)


def _log(probabilities: Floats) -> Floats:
    return np.log(np.clip(probabilities, 1e-300, 1))


def pruned(
    pair: PairGrammar, cutpoints: Floats, folds: tuple[Floats, Floats], cutoff: float
) -> Envelope:
    floor = wanted = math.log(cutoff)
    if cutpoints.size > _MAX_CUTPOINTS:
        least = np.partition(cutpoints.ravel(), -_MAX_CUTPOINTS)[-_MAX_CUTPOINTS]
        floor = max(floor, min(least, -1.0))
    most = 0.6 * MAX_BYTES / cells.cell_bytes(pair.packed.program, 2)  # wide cells take more
    envelope, floor = cells.scored(cutpoints, folds, floor, most)
    if len(pair.packed.forks) and envelope.splits > _MAX_ENVELOPE_SPLITS:
        most = len(envelope) * math.sqrt(_MAX_ENVELOPE_SPLITS / envelope.splits)
        envelope, floor = cells.scored(cutpoints, folds, floor, most)
    if floor > wanted + math.log(10):
        notify(
            f"the envelopes were narrowed to a cutoff of {math.exp(floor):.0e} to fit time and "
            "memory, so unlikely alignments count for less than they should"
        )
    return envelope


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


def charted(
    language: Language,
    codes: Codes,
    cutoff: float,
    progress: Progress | None = None,
    *,
    keep: bool = True,
    best: bool = False,
) -> Chart:
    """Inside over the cells that `cutoff` leaves, or over more if those hold no parse."""
    packed = language.packed_for_best if best else language.packed
    if not needs_envelopes(language, codes, cutoff):
        return Chart(packed, codes, exact(packed, codes, keep), progress, keep)
    assert isinstance(language, PairGrammar)
    grammar = language.singlet
    cutpoints = cutpoint_scores(guide_at(grammar, language.time), codes)
    folds = fold_scores(grammar, codes[0]), fold_scores(grammar, codes[1])
    for power in (1, 2, 4):
        envelope = pruned(language, cutpoints, folds, max(cutoff**power, 1e-100))
        chart = Chart(packed, codes, envelope, progress, keep)
        if chart.log_probability > -math.inf:
            break
    return chart


@lru_cache(maxsize=32)
def guide_at(grammar: Grammar, time: float) -> PairGrammar:
    return guide_for(grammar).evolve(time)
