"""Labelled sequences from a table, or from FASTA with a line of labels under each sequence."""

import csv
import re
from collections.abc import Iterator

from ..errors import InputError, quoted
from ..io import Source
from ..io.files import about, read_text
from .chains import Chains

Records = list[tuple[str, str, str]]

_HEADINGS = {
    "name": ("id", "name", "chain", "accession", "entry", "protein", "record", "pdb"),
    "sequence": ("sequence", "seq", "input", "residues"),
    "labels": ("labels", "label", "structure", "secondarystructure", "ss", "ss3", "sst3", "dssp3"),
}


def read_chains(source: Source, alphabet: str | None = None, labels: str | None = None) -> Chains:
    """The alphabet and the label set are by default those that the file uses."""
    with about(source):
        lines = read_text(source).split("\n")
        found: dict[str, tuple[str, str]] = {}
        for name, sequence, marks in _records(lines):
            if name in found:
                raise InputError(f"two records are named {quoted(name)}")
            found[name] = sequence, marks
        return Chains.of(found, alphabet, labels)


def format_chains(chains: Chains) -> str:
    """As FASTA with a line of labels, which `read_chains` reads."""
    records = chains.records().items()
    return "".join(
        f">{'_'.join(name.split())}\n{text}\n{marks}\n" for name, (text, marks) in records
    )


def _records(lines: list[str]) -> Records:
    for number, line in enumerate(lines):
        if line.lstrip().startswith(">"):
            return list(_fasta(lines[number:]))
        for separator in "\t,;| ":
            cells = [re.sub(r"[\W_]", "", it).lower() for it in _cells(line[:1000], separator)]
            columns = {
                part: next((cells.index(it) for it in names if it in cells), None)
                for part, names in _HEADINGS.items()
            }
            if None not in (columns["sequence"], columns["labels"]):
                return list(_table(lines[number + 1 :], separator, list(columns.values())))
    raise InputError(
        "no labelled sequences found: give a table with columns headed id, sequence and labels, "
        "or records of three lines: >name, the sequence, its labels"
    )


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' not in line:
        return line.split(separator)  # the csv module refuses long fields
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"the table is damaged ({error})") from None


def _table(
    lines: list[str], separator: str, columns: list[int | None]
) -> Iterator[tuple[str, str, str]]:
    kept = (line for line in lines if line.strip(f'{separator} \t"') and not line.startswith("#"))
    for number, line in enumerate(kept, start=1):
        cells = _cells(line, separator)
        name, sequence, marks = (
            "" if k is None else "".join(cells[k : k + 1]).strip() for k in columns
        )
        yield name or f"row {number}", sequence, marks


def _fasta(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    text = "\n".join(line for it in lines if (line := it.lstrip("\ufeff").strip()))
    for number, record in enumerate(f"\n{text}".split("\n>")[1:], start=1):
        title, *rows = record.split("\n")
        name = "".join(title.split()[:1]) or f"record {number}"
        if len(rows) != 2:
            raise InputError(
                f"record {quoted(name)} has {len(rows)} line{'s' * (len(rows) != 1)}, but a "
                "labelled record has two: the whole sequence, then its labels"
            )
        yield name, rows[0], rows[1]
