"""The named models of Tarasov and Uyeda, at the paper's values.

A state's letter is its regime and its digit the trait. The paper's CID4 has four states, so it
is what hisse calls CID-2, with tied rates.
"""

from collections.abc import Sequence
from itertools import product

from .model import Event, Model
from .rates import Rate

_VALUES = {"lambda1": 0.3, "lambda2": 0.1, "q": 0.2, "r": 0.1, "mu": 0.01, "mu1": 0.01, "mu2": 0.05}


def _model(
    name: str,
    states: Sequence[str],
    moves: Sequence[tuple[str, ...]],
    splits: dict[Event, str],
    move_rate: str = "q",
    deaths: Sequence[str] = (),
) -> Model:
    formulas = splits | dict.fromkeys(moves, move_rate)
    formulas |= {(s,): deaths[k] if deaths else "mu" for k, s in enumerate(states)}
    observed = tuple(state[-1] if state[-1].isdigit() else "0" for state in states)
    rates = {event: Rate.of(formula) for event, formula in formulas.items()}
    return Model(tuple(states), observed, _VALUES, rates, name)


def _moves(text: str, both_ways: bool = True) -> list[tuple[str, ...]]:
    moves = [tuple(move.split("-")) for move in text.split()]
    return moves + [move[::-1] for move in moves] * both_ways


def _splits(fast: str, slow: str) -> dict[Event, str]:
    """A lone state splits into two like itself; "a-b-c" is a splitting into b and c."""
    return {
        tuple(word.split("-")) if "-" in word else (word,) * 3: name
        for words, name in ((fast, "lambda1"), (slow, "lambda2"))
        for word in words.split()
    }


def paper_models() -> dict[str, Model]:
    four, eight = ["A0", "B0", "A1", "B1"], [r + t for t in "01" for r in "abcd"]
    square = _moves("A0-B0 A1-B1 A0-A1 B0-B1")
    regimes = _moves("a0-b0 a0-c0 b0-d0 c0-d0 a1-b1 a1-c1 b1-d1 c1-d1")
    dual = regimes + _moves("a0-b1 b0-a1 c0-d1 d0-c1")
    by_regime, by_trait = _splits("a0 b0 a1 b1", "c0 d0 c1 d1"), _splits("A0 B0", "A1 B1")
    slow = "d0-c0-d0 c1-d1-d1 d1-c1-d1"
    within = _splits("a0-b0-b0 b0-a0-b0 a1-b1-b1 b1-a1-a1", f"c0-d0-d0 {slow}")
    leaving = _splits("a0-a0-c0 b0-a0-b0 a1-a1-d0 b1-a1-a1", f"c0-b0-b0 {slow}")
    copies = dict(zip(four, zip(eight[::2], eight[1::2], strict=True), strict=True))
    equal_moves = [move for old, new in square for move in product(copies[old], copies[new])]
    equal_splits: dict[Event, str] = {(s, s, s): "r" for s in ("c0", "d0", "c1", "d1")}
    for a, b in (copies["A0"], copies["A1"]):
        equal_splits |= {(s, *pair): "r" for s in (a, b) for pair in ((a, a), (a, b), (b, b))}
    models = [
        _model("M1", "AB", _moves("A-B"), _splits("A", "B")),
        _model("M2", "ABC", _moves("A-B B-A B-C C-A", False), _splits("A", "B C")),
        _model("M3", "ABC", _moves("A-B B-C C-A", False), _splits("A", "B C")),
        _model("CID4", four, square, _splits("A0 A1", "B0 B1")),
        _model("CID8", eight, regimes + _moves("a0-a1 b0-b1 c0-c1 d0-d1"), by_regime),
        _model("COR8-C", eight, dual, by_regime),
        _model("COR8-NC", eight, regimes + _moves("a0-b1 c0-d1 a1-b0 c1-d0", False), by_regime),
        _model("CLA8-C", eight, dual, within),
        _model("CLA8-NC", eight, dual, leaving),
        _model("EHE8-C", eight, equal_moves, equal_splits, "r"),
        _model("COR4", four, square, by_trait, deaths=["mu1", "mu1", "mu2", "mu2"]),
        _model("COR4-BiSSE", "01", _moves("0-1"), _splits("0", "1"), deaths=["mu1", "mu2"]),
    ]
    return {model.name: model for model in models}
