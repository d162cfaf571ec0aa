"""Labelled sequences from a table, or from FASTA with the labels under each sequence."""

import csv
import re
from collections.abc import Iterator

from ..alphabet import DNA, PROTEIN
from ..errors import InputError, quoted
from ..io import Source, Upload, read_sequences
from ..io.files import about, name_of, read_text
from .chains import DSSP_LABELS, STRUCTURE_LABELS, UNKNOWN, Chains

Record = tuple[str, str, str | None]

_HEADINGS = {
    "name": ("id", "name", "chain", "accession", "entry", "protein", "record", "pdb"),
    "sequence": ("sequence", "seq", "input", "residues"),
    "labels": ("labels", "label", "structure", "secondarystructure", "ss", "ss3", "sst3", "dssp3"),
}
_MOST_TITLE_LINES = 50
_SURELY_LABELS_FROM = 20  # fewer symbols may be the end of a wrapped sequence by chance


def read_chains(source: Source, alphabet: str | None = None, labels: str | None = None) -> Chains:
    """Labelled chains. The alphabet and the label set are by default those that the file uses."""
    with about(source):
        lines = read_text(source).split("\n")
        records = _table(lines, needs_labels=True) or [_halved(*it) for it in _fasta(lines)]
        if not records:
            raise InputError(
                "no labelled sequences found: give a table with columns headed id, sequence and "
                "labels, or records of three lines: >name, the sequence, its labels"
            )
        chains = _chains(records, alphabet, labels)
        if len(set(chains.labels) & set(PROTEIN.residues)) > 14:
            raise InputError("the records have no labels: their second halves are protein too")
        return chains


def read_queries(source: Source, alphabet: str, labels: str) -> Chains:
    """Sequences for a model to label: any sequence file, one bare sequence, or labelled chains."""
    allowed = {*labels, UNKNOWN, *(DSSP_LABELS if labels == STRUCTURE_LABELS else "")}
    is_standard = alphabet in (PROTEIN.residues, DNA.residues)
    with about(source):
        text = read_text(source)
        lines = text.split("\n")
        records = _table(lines, needs_labels=False)
        if not records:
            entries = list(_fasta(lines)) or _bare(lines, is_standard)
            records = [_with_any_labels(*entry, allowed) for entry in entries]
            if is_standard and not any(marks for *_, marks in records):
                text = f">sequence\n{records[0][1]}" if records and ">" not in text else text
                records = []
    if not records:
        found = read_sequences(Upload(name_of(source), text.encode()))
        records = [(name, sequence, None) for name, sequence in found.items()]
    with about(source):
        return _chains(records, alphabet, labels)


def format_chains(chains: Chains) -> str:
    """As FASTA with a line of labels, which both readers read."""
    records = chains.records().items()
    return "".join(f">{'_'.join(name.split())}\n{a}\n{b}\n" for name, (a, b) in records)


def _chains(records: list[Record], alphabet: str | None, labels: str | None) -> Chains:
    found: dict[str, tuple[str, str | None]] = {}
    for name, sequence, marks in records:
        if name in found:
            raise InputError(f"two records are named {quoted(name)}")
        found[name] = sequence, marks
    return Chains.of(found, alphabet, labels)


def _table(lines: list[str], needs_labels: bool) -> list[Record]:
    """Nothing if no header is found."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES]):
        if line.lstrip().startswith(">"):
            break
        for separator in "\t,;| ":
            cells = [re.sub(r"[\W_]", "", it).lower() for it in _cells(line[:1000], separator)]
            columns = [
                next((cells.index(it) for it in names if it in cells), None)
                for names in _HEADINGS.values()
            ]
            name, sequence, labels = (column is not None for column in columns)
            # A title may well use two of these words, so spaces part only a header of few others.
            is_prose = separator == " " and len(cells) > name + sequence + labels
            if sequence and (labels or (name and not needs_labels)) and not is_prose:
                if rows := list(_rows(lines[number + 1 :], separator, columns)):
                    if not rows[0][0].startswith(">"):
                        return rows
                else:
                    raise InputError("the table has no rows")
    return []


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' not in line:
        return line.split(separator)  # the csv module refuses long fields
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"the table is damaged ({error})") from None


def _rows(lines: list[str], separator: str, columns: list[int | None]) -> Iterator[Record]:
    kept = (line for line in lines if line.strip(f'{separator} \t"') and not line.startswith("#"))
    for number, line in enumerate(kept, start=1):
        cells = _cells(line, separator)
        name, sequence, marks = (
            None if k is None else "".join(cells[k : k + 1]).strip() for k in columns
        )
        yield name or f"row {number}", sequence or "", marks


def _fasta(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    text = "\n".join(line for it in lines if (line := it.lstrip("\ufeff").strip()))
    for number, record in enumerate(f"\n{text}".split("\n>")[1:], start=1):
        title, *rows = record.split("\n")
        rows = ["".join(row.split()) for row in rows if not row.startswith(("# ", ";"))]
        yield "".join(title.split()[:1]) or f"record {number}", rows


def _bare(lines: list[str], is_standard: bool) -> list[tuple[str, list[str]]]:
    """One sequence with no name, perhaps numbered. Lines of ragged widths are something else."""
    dropped = r"[\s\d]" if is_standard else r"\s"
    rows = [row.upper() for line in lines if (row := re.sub(dropped, "", line))]
    if is_standard and not all(re.fullmatch(r"[A-Z*?._~-]+", row) for row in rows):
        return [("sequence", rows)] if len(rows) == 1 else []
    widths = [len(row) for row in rows]
    is_wrapped = rows and len(set(widths[:-1])) <= 1 and widths[-1] <= widths[0]
    return [("sequence", rows)] if is_wrapped else []


def _halved(name: str, rows: list[str]) -> Record:
    if len(rows) % 2 or not rows:
        raise InputError(
            f"record {quoted(name)} has {len(rows)} line{'s' * (len(rows) != 1)}, but a labelled "
            "record has the sequence and then as many lines of labels"
        )
    return name, "".join(rows[: len(rows) // 2]), "".join(rows[len(rows) // 2 :])


def _with_any_labels(name: str, rows: list[str], allowed: set[str]) -> Record:
    """H, E and C are amino acids too, so a line of labels must not pass for more sequence."""
    if rows and len(rows) % 2 == 0:
        _, sequence, marks = _halved(name, rows)
        fits = len(marks or "") >= min(len(sequence.removesuffix("*")), _SURELY_LABELS_FROM)
        # The gaps of an alignment are no labels, although DSSP writes coil so.
        if (
            fits
            and set((marks or "").upper()) <= allowed
            and not (set(sequence) & allowed) & set("-.~")
        ):
            return name, sequence, marks
    return name, "".join(rows), None
