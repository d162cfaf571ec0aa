"""The records of an explorer or a command that aligns two."""

from collections.abc import Mapping

from phylolens.core import InputError, io
from phylolens.core.errors import quoted
from phylolens.core.io.sequences import checked_sequences


def two_or_more(sequences: Mapping[str, str] | io.Source) -> dict[str, str]:
    if isinstance(sequences, Mapping):
        found = checked_sequences(sequences)
    else:
        found = io.read_sequences(sequences)
    need_two(found)
    return found


def need_two(sequences: Mapping[str, str]) -> None:
    if len(sequences) < 2:
        found = f"only one, {quoted(next(iter(sequences)))}" if sequences else "none"
        raise InputError(f"a pair needs two records, and there is {found}")
