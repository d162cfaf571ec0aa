"""Steps applied to a working copy of a grammar. `Grammar`'s methods say what each one means."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..alphabet import Alphabet
from ..arrays import distributions, non_negative, non_negative_number
from ..errors import InputError, quoted
from .chains import MAX_RATE, Chain, stock_chains
from .parts import Bare, Concatenation, Links, Mixture, Part, Recursion, Site, within

# The name of an elaboration under "step", and its arguments.
Step = Mapping[str, Any]
AnyPart = TypeVar("AnyPart", bound=Part)

STEPS = ("links", "emit", "fragments", "mix", "concatenate", "nest", "recurse")
MAX_PARTS = 600
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,79}")
_KINDS = {
    Site: "emits",
    Links: "is a list of links",
    Mixture: "is a mixture",
    Concatenation: "is a concatenation",
    Recursion: "is a recursion",
}


class Draft:
    def __init__(
        self, alphabet: Alphabet, parts: Mapping[str, Part], chains: Mapping[str, Chain]
    ) -> None:
        self.alphabet, self.parts, self.chains = alphabet, dict(parts), dict(chains)
        self.replaying = not parts  # the chains are then the finished grammar's, and stand

    def apply(self, step: Step) -> None:
        kind = step.get("step") if isinstance(step, Mapping) else None
        if kind == "evolve":
            raise InputError("evolution comes last and takes a time, so it is not a recipe's step")
        if not isinstance(kind, str) or kind not in STEPS:
            raise InputError(f"a step must be {', '.join(STEPS)}, not {quoted(kind)}")
        if (kind == "links") == bool(self.parts):
            raise InputError("a recipe has one links step, and it comes first")
        method, arguments = getattr(self, kind), {k: v for k, v in step.items() if k != "step"}
        try:
            inspect.signature(method).bind(**arguments)
        except TypeError as error:
            raise InputError(f"the {kind} step is wrong: {quoted(error, 100)}") from None
        method(**arguments)

    def links(self, part: str, link: str, insertion_rate: float, deletion_rate: float) -> None:
        self._add(part)
        self.nest(part, link, insertion_rate, deletion_rate)

    def emit(
        self, part: str, chain: str = "residue", side: str | int = "left", speed: float = 1
    ) -> None:
        self._need_bare(part, "emit")
        known = stock_chains(self.alphabet) | self.chains
        if not isinstance(chain, str) or chain not in known:
            raise InputError(f"the chains are {', '.join(known)}, not {quoted(chain)}")
        found = known[chain]
        if non_negative_number("speed", speed) != 1:
            chain, found = f"{part}_{chain}", found.scaled(float(speed))
            if not self.replaying:
                self.chains[chain] = found
        width = self.chains.setdefault(chain, found).width(self.alphabet)
        sides: dict[object, int] = {"left": width, "right": 0, "paired": width // 2}
        sides |= {count: count for count in range(1, width)}
        if not isinstance(side, (str, int)) or side not in sides:
            raise InputError(f"side must be {', '.join(map(str, sides))}, not {quoted(side)}")
        if side == "paired" and width % 2:
            raise InputError(
                f"paired emission needs a chain over pairs of letters, and {quoted(chain)} is not"
            )
        left = sides[side]
        self.parts[part] = Site(chain=chain, left=left, right=width - left, paired=side == "paired")

    def fragments(self, part: str, extension: float | Sequence[Sequence[float]]) -> None:
        found = self._get(part)
        if bare := [it for it in within(self.parts, part) if isinstance(self.parts[it], Bare)]:
            raise InputError(f"fragments must follow emission, and {quoted(bare[0])} emits nothing")
        if found.extension:
            raise InputError(f"{quoted(part)} already has fragments")
        table = extension if isinstance(extension, (list, tuple)) else [[extension]]
        self.parts[part] = checked(part, replace(found, extension=table))  # type: ignore[arg-type]

    def mix(self, part: str, components: Mapping[str, float]) -> None:
        self._get(part)
        if not isinstance(components, Mapping) or not components:
            raise InputError("a mixture's components must be names with weights")
        self._refuse_start(part)
        inside = {name: self.parts[name] for name in within(self.parts, part)}
        for name, other in self.parts.items():
            if name not in inside and getattr(other, "target", part) in inside.keys() - {part}:
                raise InputError(
                    f"mix {quoted(part)} before {quoted(name)} recurses into it, not after"
                )
        for component in components:
            self._copy(inside, part, self._add(component))
        for name in inside.keys() - {part}:
            del self.parts[name]
        weights = tuple(components.values())
        mixture = Mixture(children=tuple(components), weights=weights)
        self.parts[part] = checked(part, mixture)

    def concatenate(self, part: str, pieces: Sequence[str], closed: bool = False) -> None:
        self._need_bare(part, "become a concatenation")
        if not isinstance(pieces, (list, tuple)) or len(pieces) < 2:
            raise InputError("a concatenation needs the names of two or more pieces")
        for piece in pieces:
            self._add(piece)
        self.parts[part] = Concatenation(children=tuple(pieces), closed=_flag("closed", closed))

    def nest(
        self, part: str, link: str, insertion_rate: float, deletion_rate: float, closed: bool = True
    ) -> None:
        found = self._get(part)
        self._refuse_start(part)
        self._add(link)
        self.parts[link] = found
        rates: dict[str, Any] = {"insertion_rate": insertion_rate, "deletion_rate": deletion_rate}
        nested = Links(children=(link,), closed=_flag("closed", closed), **rates)
        self.parts[part] = checked(part, nested)

    def recurse(self, part: str, into: str, probability: float = 1, side: str = "left") -> None:
        found, probability = self._get(part), non_negative_number("probability", probability)
        self._refuse_start(part)
        if side not in ("left", "right"):
            raise InputError(f"side must be left or right, not {quoted(side)}")
        if probability > 1:
            raise InputError(f"the grammar would be improper: a probability of {probability:g}")
        if not isinstance(into, str) or into not in self.parts:
            self._add(into)
        recursion = Recursion(target=into, on_right=side == "right")
        if probability == 1:
            self._need_bare(part, "be nothing but a recursion")
            self.parts[part] = recursion
            return
        if isinstance(found, Bare):
            raise InputError(
                f"recursive nesting must follow emission, and {quoted(part)} emits nothing"
            )
        own, other = self._add(f"{part}_itself"), self._add(f"{part}_{into}")
        mixture = Mixture(children=(own, other), weights=(1 - probability, probability))
        self.parts |= {own: found, other: recursion, part: mixture}

    def _get(self, name: str) -> Part:
        if not isinstance(name, str) or name not in self.parts:
            known = quoted(", ".join(self.parts), 200)
            raise InputError(f"there is no part {quoted(name)} among {known}")
        return self.parts[name]

    def _need_bare(self, name: str, purpose: str) -> None:
        if done := _KINDS.get(type(self._get(name))):
            raise InputError(f"only a bare part can {purpose}, and {quoted(name)} already {done}")

    def _refuse_start(self, name: str) -> None:
        if name == next(iter(self.parts)) and self.parts[name].children:
            link = quoted(self.parts[name].children[0])
            raise InputError(f"{quoted(name)} is the outermost list; elaborate its link, {link}")

    def _add(self, name: str) -> str:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InputError(
                f"a part's name is a letter, then up to 79 letters, digits or _, not {quoted(name)}"
            )
        if name in self.parts:
            raise InputError(f"there is already a part named {quoted(name)}")
        if len(self.parts) == MAX_PARTS:
            raise InputError(f"the grammar is past the limit of {MAX_PARTS} parts")
        self.parts[name] = Bare()
        return name

    def _copy(self, inside: Mapping[str, Part], top: str, component: str) -> None:
        names = {it: component if it == top else self._add(f"{component}_{it}") for it in inside}
        for name, part in inside.items():
            part = replace(part, children=tuple(names[child] for child in part.children))
            if isinstance(part, Recursion):
                part = replace(part, target=names.get(part.target, part.target))
            self.parts[names[name]] = part


def checked(name: str, part: AnyPart) -> AnyPart:
    """The part with plain floats for its numbers, if they keep the grammar proper."""
    values: dict[str, Any] = {}
    if isinstance(part, Links):
        insertion = non_negative_number(f"the insertion rate of {name}", part.insertion_rate)
        deletion = non_negative_number(f"the deletion rate of {name}", part.deletion_rate)
        if insertion >= deletion:
            raise InputError(
                f"the grammar never terminates: in {quoted(name)} the insertion rate "
                f"λ = {insertion:g} must be below the deletion rate μ = {deletion:g}"
            )
        if deletion > MAX_RATE:
            raise InputError(f"the deletion rate of {name} must be at most {MAX_RATE:g}")
        values |= {"insertion_rate": insertion, "deletion_rate": deletion}
    if isinstance(part, Mixture):
        try:
            weights = distributions(f"the weights of {name}", part.weights, (len(part.children),))
        except InputError as error:
            raise InputError(f"the grammar would be improper: {error}") from None
        values["weights"] = tuple(weights.tolist())
    if part.extension != ():
        values["extension"] = _checked_extension(name, part)
    return replace(part, **values)


def _checked_extension(name: str, part: Part) -> tuple[tuple[float, ...], ...]:
    table = non_negative(f"the extension of {name}", part.extension, (None, None))
    types = len(part.children) if isinstance(part, Mixture) else 1
    if table.shape not in ((1, 1), (types, types)):
        raise InputError(
            f"the extension of {name} must be one number or, for a mixture, a square table "
            "with a row for each component"
        )
    if (most := table.sum(axis=1).max()) > 1 + 1e-12:
        raise InputError(f"the grammar would be improper: {name} extends with probability {most:g}")
    if np.abs(np.linalg.eigvals(table)).max() >= 1 - 1e-12:
        raise InputError(f"the grammar never terminates: fragments of {name} extend for ever")
    return tuple(map(tuple, table.tolist()))


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {quoted(value)}")
    return value
