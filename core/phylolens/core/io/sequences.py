"""Sequences and alignments in FASTA, Stockholm, Clustal, PHYLIP and NEXUS."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from io import StringIO
from itertools import groupby

from ..alphabet import looks_like_dna
from ..errors import InputError, quoted
from . import nexus
from .files import Source, about, read_text

Records = list[tuple[str, str]]

# The first line that matches tells the format. Titles and comments above it are passed over.
_OPENING = re.compile(
    r"^[ \t]*+(?:(?P<fasta>>)|(?P<stockholm># ?STOCKHOLM)|(?P<nexus>#NEXUS)"
    r"|(?P<phylip>\d{1,9}[ \t]+\d{1,9}(?:[ \t]++[IS]++)*+[ \t]*$)"
    r"|(?P<clustal>CLUSTAL|.*multiple sequence alignment|Kalign.*alignment))",
    re.MULTILINE | re.IGNORECASE,
)
_RESIDUES_ONLY = re.compile(r"^[ \t]*[A-Za-z*-]{20,}[ \t]*$", re.MULTILINE)
_STRAY = re.compile(r"[^A-Za-z-]")
_STRAY_WITH_DIGITS = re.compile(r"[^A-Za-z0-9?-]")
_AS_GAPS = str.maketrans(".~", "--")


def read_sequences(source: Source) -> dict[str, str]:
    """Names and their upper-case residues, in the file's order. Gaps are dropped."""
    with about(source):
        return checked_sequences(parse_records(read_text(source)))


def read_alignment(source: Source) -> dict[str, str]:
    """Names and their upper-case rows, in the file's order. Gaps are "-"."""
    with about(source):
        return checked_alignment(parse_records(read_text(source)))


def checked_sequences(records: Mapping[str, str] | Records) -> dict[str, str]:
    """What `read_sequences` would give for these names and texts."""
    return {name: row.replace("-", "").removesuffix("*") for name, row in _rows(records)}


def checked_alignment(records: Mapping[str, str] | Records, digits: bool = False) -> dict[str, str]:
    """What `read_alignment` would give for these names and texts. `digits` allows 0 to 9 and ?."""
    rows = dict(_rows(records, digits))
    # A final stop either fills a column that other rows use, or hangs past the end.
    width = max(len(row.removesuffix("*")) for row in rows.values())
    rows = {name: row.replace("*", "-")[:width] for name, row in rows.items()}
    _check_lengths({name: len(row) for name, row in rows.items()})
    return rows


def _rows(records: Mapping[str, str] | Records, digits: bool = False) -> Iterator[tuple[str, str]]:
    """Upper-case rows in which a final stop is the only symbol besides letters and gaps."""
    records = list(records.items() if isinstance(records, Mapping) else records)
    if not records:
        raise InputError("there are no sequences")
    _check_names(name for name, _ in records)
    for name, text in records:
        if not isinstance(name, str) or not isinstance(text, str):
            raise InputError(f"record {quoted(name)} must have a name and a sequence that are text")
        row = "".join(text.split()).translate(_AS_GAPS)
        if stray := (_STRAY_WITH_DIGITS if digits else _STRAY).search(
            row.rstrip("-").removesuffix("*")
        ):
            position = stray.end() - row.count("-", 0, stray.end())
            cause = "a stop inside the sequence" if stray[0] == "*" else "not a residue"
            found = f"has {quoted(stray[0])} at position {position}"
            raise InputError(f"record {quoted(name)} {found}, which is {cause}")
        yield name, row.upper()


def _check_names(names: Iterable[str]) -> None:
    seen = set()
    for number, name in enumerate(names, start=1):
        if name == "":
            raise InputError(f"record {number} has no name")
        if name in seen:
            raise InputError(
                f"two records are named {quoted(name)} (a name ends at its first space)"
            )
        seen.add(name)


def _check_lengths(lengths: Mapping[str, int]) -> None:
    for usual, _ in Counter(lengths.values()).most_common(1):
        for name, length in lengths.items():
            if length != usual:
                raise InputError(
                    f"record {quoted(name)} has {length} columns where others have {usual}, "
                    "so this is not an alignment"
                )


def looks_like_sequences(text: str) -> bool:
    return _OPENING.search(text) is not None


def parse_records(text: str) -> Records:
    opening = _OPENING.search(text)
    if opening is None:
        raise InputError(
            "no record found: FASTA needs a line such as '>name' above each sequence, and the "
            "file is not Stockholm, Clustal, PHYLIP or NEXUS either"
        )
    if _RESIDUES_ONLY.search(text, 0, opening.start()):
        raise InputError("the first sequence has no '>name' line above it")
    lines = [line.rstrip() for line in text[opening.start() :].split("\n")]
    readers = {
        "fasta": _fasta,
        "stockholm": _stockholm,
        "clustal": _clustal,
        "phylip": _phylip,
        "nexus": _nexus,
    }
    return readers[str(opening.lastgroup)](lines)


def _fasta(lines: list[str]) -> Records:
    """Biopython's parser would add a tenth to a command's imports."""
    # Joining files that were saved on Windows leaves byte order marks inside.
    trimmed = (line.lstrip("\ufeff \t") for line in lines)
    kept = (line for line in trimmed if line and line[0] not in ";#")
    records = (it.partition("\n") for it in "\n".join(["", *kept]).split("\n>")[1:])
    return [("".join(title.split()[:1]), "".join(row.split())) for title, _, row in records]


def _stockholm(lines: list[str]) -> Records:
    lines = [line.strip() for line in lines[1:]]
    if "//" not in lines:
        raise InputError("the Stockholm file is cut short: its closing '//' is missing")
    end = lines.index("//")
    if any(_OPENING.match(line) for line in lines[end:]):
        raise InputError("the Stockholm file holds several alignments; one is needed here")
    return _blocks([line for line in lines[:end] if not line.startswith("#")])


def _clustal(lines: list[str]) -> Records:
    rows = [line for line in lines[1:] if line.strip(" \t*:.") or not line]
    return _blocks([re.sub(r"\s\d+$", "", line).strip() for line in rows])


def _blocks(lines: list[str]) -> Records:
    """Lines of a name and residues, in blocks: what Stockholm and Clustal have in common."""
    # Biopython would join a repeated name's rows, and does not say which row is short.
    rows = [(name, "".join(rest)) for name, *rest in map(str.split, filter(None, lines))]
    lengths = Counter[str]()
    for filled, block in groupby(lines, bool):
        if filled:
            _check_names(line.split()[0] for line in block)
    for name, row in rows:
        lengths[name] += len(row)
    _check_lengths(lengths)
    text = "\n".join(["# STOCKHOLM 1.0", *(f"{name} {row}" for name, row in rows), "//"])
    return _parsed(text, "stockholm") if rows else []


def _phylip(lines: list[str]) -> Records:
    """The layout is not declared, so take the first that yields the size on the first line."""
    count, width = map(int, lines[0].split()[:2])
    body = [line for line in lines[1:] if line]
    attempts: list[tuple[str, list[str]]] = [
        ("phylip-relaxed", body),
        ("phylip-relaxed", list(_unwrapped(body, width))),
        ("phylip", body),
        ("phylip-sequential", body),
    ]
    # Biopython would go on looking for as many rows and residues as are declared.
    could_fit = 0 < count <= len(body) and count * width <= sum(map(len, body))
    for layout, rows in attempts if could_fit else ():
        try:
            records = _parsed("\n".join([f"{count} {width}", *rows, ""]), layout)
        except InputError:
            continue
        if all(len(row) == width for _, row in records):
            return _with_unknowns(records)
    if len(body) == count:
        _check_lengths({name: len("".join(rest)) for name, *rest in map(str.split, body)})
    raise InputError(f"the PHYLIP file does not hold the {count} rows of {width} that it declares")


def _with_unknowns(records: Records) -> Records:
    known = "".join(row for _, row in records).replace("?", "")
    unknown = "N" if looks_like_dna(known) else "X"
    return [(name, row.replace("?", unknown)) for name, row in records]


def _nexus(lines: list[str]) -> Records:
    return _with_unknowns(nexus.matrix("\n".join(lines).lstrip()[len("#NEXUS") :]))


def _unwrapped(lines: list[str], width: int) -> Iterator[str]:
    """Sequential PHYLIP with each record on one line."""
    words: list[str] = []
    filled = 0
    for word in (word for line in lines for word in line.split()):
        filled += len(word) if words else 0
        words.append(word)
        if filled >= width:
            yield " ".join(words)
            words, filled = [], 0
    if words:
        yield " ".join(words)


def _parsed(text: str, layout: str) -> Records:
    from Bio import AlignIO

    try:
        alignment = AlignIO.read(StringIO(text), layout)
        return [(record.id, str(record.seq)) for record in alignment]
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError(f"the alignment is damaged ({quoted(error, 120)})") from None
