"""The commands of a NEXUS file, and its matrix.

Biopython's reader is not used, because a stray quote or match character makes it loop for ever.
"""

import re
from collections.abc import Iterator

from ..alphabet import DNA
from ..errors import InputError, quoted
from ..tree.newick import COMMENT, QUOTED, unquote

# Up to a semicolon that is outside quotes and comments. A quote after a letter is an apostrophe.
STATEMENT = re.compile(rf"""(?:[^;\['"]++|(?<=\w)['"]|{QUOTED}|{COMMENT}|[^;].*+)++""", re.DOTALL)

_COMMAND = re.compile(rf"(?:\s++|{COMMENT})*+(\w*+)")
_NAME_OR_COMMENT = re.compile(rf"(?<!\w)({QUOTED})|{COMMENT}|\[.*+", re.DOTALL)
_OPTION = re.compile(rf"(\w++)(?:\s*+=\s*+({QUOTED}|\S++))?")
_ROW = re.compile(rf"""({QUOTED}|[^\s'"]\S*+)(.*+)""")
_SEVERAL_STATES = re.compile(r"[({]([^(){}]*+)[)}]")
_DNA_CODES = {frozenset(bases): code for code, bases in DNA.ambiguous.items()}


def commands(text: str) -> Iterator[tuple[str, str]]:
    """Each command in lower case, and what follows it. `text` starts after the #NEXUS."""
    for statement in STATEMENT.findall(text):
        start = _COMMAND.match(statement)
        assert start  # the pattern matches the empty string
        yield start[1].lower(), statement[start.end() :]


def matrix(text: str) -> list[tuple[str, str]]:
    """Names and rows, with - for a gap and ? for what is unknown."""
    block, options, found = "", dict[str, str](), []
    for command, rest in commands(text):
        if command == "begin":
            block = _uncommented(rest).strip().lower()
        elif block in ("taxa", "data", "characters"):
            if command in ("dimensions", "format"):
                given = _OPTION.findall(_uncommented(rest))
                options |= {key.lower(): unquote(value or "yes").upper() for key, value in given}
            elif command == "matrix":
                found.append(_records(_uncommented(rest), options))
    if len(found) > 1:
        raise InputError("the NEXUS file holds several matrices; one is needed here")
    if not found:
        raise InputError("the NEXUS file has no matrix of characters")
    return found[0]


def _uncommented(text: str) -> str:
    return _NAME_OR_COMMENT.sub(r"\1", text)


def _records(text: str, options: dict[str, str]) -> list[tuple[str, str]]:
    for layout in ("transpose", "nolabels", "tokens"):
        if options.get(layout, "NO") != "NO":
            raise InputError(f"a NEXUS matrix with the format {layout} cannot be read")
    if not all(re.fullmatch("[0-9]{1,9}", options.get(it, "")) for it in ("ntax", "nchar")):
        raise InputError("the NEXUS matrix needs DIMENSIONS with NTAX and NCHAR above it")
    count, width = int(options["ntax"]), int(options["nchar"])
    is_interleaved = options.get("interleave", "NO") != "NO"
    is_dna = options.get("datatype") in ("DNA", "RNA", "NUCLEOTIDE")

    def one_state(several: re.Match[str]) -> str:
        bases = frozenset(several[1].replace("U", "T")) - {","}
        return _DNA_CODES.get(bases, "?") if is_dna else "?"

    def states(text: str) -> str:
        return _SEVERAL_STATES.sub(one_state, "".join(text.split()).upper())

    names, pieces, filled = list[str](), list[list[str]](), width
    for number, line in enumerate(filter(None, map(str.strip, text.split("\n")))):
        if filled < width and not is_interleaved:
            pieces[-1].append(states(line))
            filled += len(pieces[-1][-1])
            continue
        if not (start := _ROW.match(line)):
            raise InputError(f"the NEXUS matrix has a quote that is never closed: {quoted(line)}")
        name, piece = unquote(start[1]), states(start[2])
        if is_interleaved and 0 < count <= number:
            if name != (wanted := names[number % count]):
                raise InputError(
                    f"the NEXUS matrix has {quoted(name)} in place of {quoted(wanted)}"
                )
            pieces[number % count].append(piece)
        else:
            names.append(name)
            pieces.append([piece])
            filled = len(piece)

    rows = ["".join(it) for it in pieces]
    for name, row in zip(names, rows, strict=True):
        if len(row) != width:
            raise InputError(f"record {quoted(name)} does not have the {width} columns of NCHAR")
    if len(rows) != count:
        raise InputError(f"the NEXUS matrix has {len(rows)} rows where NTAX is {count}")
    return [(name, _plain(row, rows[0], options)) for name, row in zip(names, rows, strict=True)]


def _plain(row: str, first: str, options: dict[str, str]) -> str:
    if (same := options.get("matchchar")) and same in row:
        if same in first:
            raise InputError(f"the first row of the NEXUS matrix has the MATCHCHAR {quoted(same)}")
        row = "".join(top if own == same else own for own, top in zip(row, first, strict=True))
    marks = {options.get("gap", "-"): "-", options.get("missing", "?"): "?"}
    return row.translate({ord(mark): plain for mark, plain in marks.items() if len(mark) == 1})
