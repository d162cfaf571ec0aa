"""The parsers, for a `Grammar` and one sequence or for a `PairGrammar` and two.

`cutoff` sets the envelopes of a context-free pair grammar, and 0 makes the parse exact. All other
parses are exact.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Seed, seeded, whole_number
from ..compute.threads import Progress
from ..errors import InputError
from .chart import Chart, NoParse
from .envelopes import NO_LETTERS, charted
from .model import CUTOFF, Language, PairGrammar
from .parses import BestParse, Parse, traced
from .program import Codes
from .simulation import MAX_DRAWS


@dataclass(frozen=True, eq=False)
class Posteriors:
    """Probabilities over all parses. The pair tables are symmetric, or empty if nothing pairs."""

    log_likelihood: float
    match_posterior: Floats  # (x, y)
    pair_posterior_x: Floats  # (x, x)
    pair_posterior_y: Floats
    sites: tuple[str, ...]  # the parts that emit
    site_posterior_x: Floats  # (x, sites)
    site_posterior_y: Floats
    cells: int  # how many the parser visited


def encoded(language: Language, x: str, y: str | None) -> Codes:
    if isinstance(language, PairGrammar) == (y is None):
        wanted = "a pair grammar takes two sequences" if y is None else "evolve a grammar for pairs"
        raise InputError(wanted)
    if y is None:
        return language.encode(x), NO_LETTERS
    return language.encode(x, "the first sequence"), language.encode(y, "the second sequence")


def log_likelihood(
    language: Language, x: str, y: str | None = None, *, cutoff: float = CUTOFF
) -> float:
    """Inside. Minus infinity if the grammar cannot produce the sequences."""
    try:
        return charted(language, encoded(language, x, y), cutoff, keep=False).log_probability
    except NoParse:
        return -math.inf


def posteriors(
    language: Language,
    x: str,
    y: str | None = None,
    *,
    cutoff: float = CUTOFF,
    progress: Progress | None = None,
) -> Posteriors:
    """Inside and Outside."""
    first, second = (_part_of(progress, *it) for it in ((0, 0.4), (0.4, 1)))
    chart = charted(language, encoded(language, x, y), cutoff, first)
    usage = chart.usage(progress=second)
    pairs_x, pairs_y = (table + table.T for table in usage.pairs)
    sites, cells = tuple(chart.packed.sites), len(chart.envelope)
    return Posteriors(
        chart.log_probability, usage.matches, pairs_x, pairs_y, sites, *usage.sites, cells
    )


def _part_of(progress: Progress | None, start: float, stop: float) -> Progress | None:
    return progress and (lambda share: progress(start + share * (stop - start)))


def expected_counts(
    language: Language, x: str, y: str | None = None, *, cutoff: float = CUTOFF
) -> Floats:
    """How often each of `language.rules` was used, empty and unit steps included."""
    return charted(language, encoded(language, x, y), cutoff).usage(counting=True).rules


def best_parse(
    language: Language,
    x: str,
    y: str | None = None,
    *,
    cutoff: float = CUTOFF,
    progress: Progress | None = None,
) -> BestParse:
    """The likeliest single derivation under the original rules (CYK, or Viterbi)."""
    chart = charted(language, encoded(language, x, y), cutoff, progress, best=True)
    (parse,) = _traces(chart, x, y, 1, seeded(0))
    return BestParse(**vars(parse), log_probability=chart.log_probability)


def sample_parses(
    language: Language,
    x: str,
    y: str | None = None,
    *,
    count: int = 1,
    seed: Seed = None,
    cutoff: float = CUTOFF,
) -> list[Parse]:
    """Draws from the posterior."""
    count, random = whole_number("count", count, 1, MAX_DRAWS), seeded(seed)
    return _traces(charted(language, encoded(language, x, y), cutoff), x, y, count, random)


def _traces(
    chart: Chart, x: str, y: str | None, count: int, random: np.random.Generator
) -> list[Parse]:
    texts = x.removesuffix("*"), (y or "").removesuffix("*")
    return [traced(chart, *texts, random) for _ in range(count)]
