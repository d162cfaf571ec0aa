"""What to train and how: everything, besides the data and the start, that decides the result."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ..arrays import non_negative_number, whole_number
from ..errors import InputError, quoted
from .groups import GROUPS, TIED_AXES
from .priors import Priors
from .trainers import TRAINERS

ALIGNMENTS = ("auto", "fixed", "summed")
FREEZABLE = (*GROUPS, "times")


@dataclass(frozen=True)
class Plan:
    method: str = "baum-welch"  # a key of TRAINERS
    # "fixed" trusts the given columns, "summed" sums over all, and "auto" trusts them if it can.
    alignments: str = "auto"
    rounds: int = 100  # at most
    held_out: float = 0.1  # the share of families
    patience: int = 10  # rounds with no better held-out score before stopping; 0 never stops
    tolerance: float = 1e-7  # a smaller gain for each residue means convergence
    frozen: Collection[str] = ()
    tied: Collection[str] = ()
    priors: Priors = field(default_factory=Priors)
    batch: int = 50  # pairs in a minibatch
    decay: float = 0.7  # minibatch k has weight k ** -decay
    seed: int = 0

    def __post_init__(self) -> None:
        _check_among("method", [self.method], TRAINERS)
        _check_among("alignments", [self.alignments], ALIGNMENTS)
        for name, known in (("frozen", FREEZABLE), ("tied", TIED_AXES)):
            given = getattr(self, name)
            given = [given] if isinstance(given, str) else list(given)
            _check_among(f"a {name} group", given, known)
            object.__setattr__(self, name, tuple(it for it in known if it in given))
        for name, least in (("rounds", 0), ("patience", 0), ("batch", 1), ("seed", 0)):
            most = 2**63 if name == "seed" else 1_000_000
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))
        for name, limit in (("held_out", 0.5), ("tolerance", 1), ("decay", 1)):
            object.__setattr__(self, name, non_negative_number(name, getattr(self, name)))
            if getattr(self, name) > limit:
                raise InputError(f"{name} must be at most {limit}, not {getattr(self, name):g}")


def _check_among(what: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in list(known):
            raise InputError(f"{what} must be one of {', '.join(known)}, not {quoted(name)}")
