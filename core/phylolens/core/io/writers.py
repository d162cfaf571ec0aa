"""Alignments as text, in the formats that other programs read."""

import re
from collections.abc import Mapping
from io import StringIO

from ..arrays import Floats
from ..errors import InputError, quoted

# Each format, and the file endings that ask for it. The first is the usual one.
ALIGNMENT_FORMATS = {
    "fasta": (".fasta", ".fa", ".afa", ".faa", ".fna", ".fas"),
    "stockholm": (".sto", ".stk", ".stockholm"),
    "clustal": (".aln", ".clw", ".clustal"),
    "phylip": (".phy", ".phylip"),
}


def confidence_digits(confidence: Floats) -> str:
    """HMMER's code: the nearest tenth, with * for 0.95 and above."""
    return "".join("0123456789*"[int(value * 10 + 0.5)] for value in confidence)


def format_alignment(
    rows: Mapping[str, str], layout: str = "fasta", columns: Mapping[str, str] | None = None
) -> str:
    """`columns` maps a tag to one character for each column; Stockholm keeps them as #=GC lines."""
    if layout not in ALIGNMENT_FORMATS:
        raise InputError(f"the format must be {', '.join(ALIGNMENT_FORMATS)}, not {quoted(layout)}")
    # A space would end the name, and these openings would make the line a comment or an end.
    named = {re.sub(r"\s|^[#/]", "_", name): row for name, row in rows.items()}
    if len(named) < len(rows):
        raise InputError("two names differ only by spaces, which these formats cannot hold")
    if layout == "fasta":
        return "".join(f">{name}\n{_wrapped(row)}" for name, row in named.items())

    # Biopython's writers shorten or rewrite names, so that rows no longer match the user's tree.
    length, out = len(next(iter(named.values()))), StringIO()
    if layout == "stockholm":
        named |= {f"#=GC {tag}": marks for tag, marks in (columns or {}).items()}
    headers = {
        "stockholm": "# STOCKHOLM 1.0\n",
        "clustal": "CLUSTAL multiple sequence alignment by phylolens\n\n",
        "phylip": f" {len(named)} {length}",
    }
    out.write(headers[layout])
    margin, block = max(10, *map(len, named)) + 2, 60 if layout == "clustal" else max(length, 1)
    for start in range(0, length, block):
        out.write("\n")
        out.writelines(
            f"{name:{margin}}{row[start : start + block]}\n" for name, row in named.items()
        )
    return out.getvalue() + "//\n" * (layout == "stockholm")


def _wrapped(row: str, width: int = 60) -> str:
    return "".join(row[start : start + width] + "\n" for start in range(0, len(row), width))
