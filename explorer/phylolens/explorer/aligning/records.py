"""Which two records to align."""

from collections.abc import Callable, Mapping
from pathlib import Path

from phylolens.core import InputError, io
from phylolens.core.errors import notify, quoted
from phylolens.core.io.sequences import checked_sequences


def two_or_more(sequences: Mapping[str, str] | io.Source) -> dict[str, str]:
    if isinstance(sequences, Mapping):
        found = checked_sequences(sequences)
    else:
        found = io.read_sequences(sequences)
    _need_two(found)
    return found


def _need_two(sequences: Mapping[str, str]) -> None:
    if len(sequences) < 2:
        found = f"only one, {quoted(next(iter(sequences)))}" if sequences else "none"
        raise InputError(f"a pair needs two records, and there is {found}")


def chosen_pair(
    files: list[Path],
    example: str | None,
    first: str | None,
    second: str | None,
    example_sequences: Callable[[str], dict[str, str]],
    usual_example: str,
) -> list[tuple[str, str]]:
    """The names and sequences that a command's arguments ask for."""
    if len(files) > 2 or bool(files) == bool(example):
        raise InputError(f"give one or two sequence files, or --example {usual_example}")
    sources = [example_sequences(example)] if example else list(map(io.read_sequences, files))
    if len(sources) == 1 and not (first and second):
        _need_two(sources[0])
    pair: list[tuple[str, str]] = []
    for source, name, other in ((sources[0], first, second), (sources[-1], second, None)):
        taken = [other, *(name for name, _ in pair)] if len(sources) == 1 else []
        name = name or next(each for each in source if each not in taken)
        if name not in source:
            raise InputError(
                f"no record is named {quoted(name)} in {quoted(', '.join(source), 200)}"
            )
        pair.append((name, source[name]))
    if sum(map(len, sources)) > 2 and not (first and second):
        chosen = " and ".join(quoted(name) for name, _ in pair)
        notify(f"aligned {chosen}; choose other records with --first and --second")
    return pair
