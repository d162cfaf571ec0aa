"""Trait tables: CSV, TSV and other delimited text, and xlsx workbooks."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from io import StringIO
from unicodedata import normalize

from ..errors import InputError, quoted
from ..tree import name_key
from .files import Source, about, read_bytes
from .tables import Rows, table_rows
from .writers import spreadsheet_text

UNKNOWN = "?"

_UNKNOWN_WORDS = {"", "?", "na", "n/a", "nan", "<na>", "#n/a"}
_SPECIES_HEADINGS = (
    "species",
    "taxon",
    "taxa",
    "tip",
    "tiplabel",
    "tips",
    "binomial",
    "sp",
    "spp",
    "speciesname",
    "scientificname",
    "genusspecies",
    "otu",
    "name",
    "label",
)
_STATE_HEADINGS = ("state", "states", "trait", "character")
_ROWS_TO_INSPECT = 50


@dataclass(frozen=True)
class TraitTable:
    """Species, and their state in each of the other columns."""

    species: tuple[str, ...]
    columns: Mapping[str, tuple[str, ...]]

    @property
    def default_column(self) -> str | None:
        """The only column, or the only one that is called "state" or the like."""
        plain = [name for name in self.columns if _heading(name) in _STATE_HEADINGS]
        choices = list(self.columns) if len(self.columns) == 1 else plain
        return choices[0] if len(choices) == 1 else None

    def traits(self, column: str | None = None) -> dict[str, str]:
        known = quoted(", ".join(self.columns), 200)[1:-1]
        if (column := column or self.default_column) is None:
            raise InputError(f"choose the trait's column from {known}")
        alike = [name for name in self.columns if name.casefold() == column.casefold()]
        if column not in self.columns and len(alike) != 1:
            raise InputError(f"there is no column {quoted(column)}; the traits are {known}")
        states = self.columns[column if column in self.columns else alike[0]]
        seen: dict[str, str] = {}
        for name, state in zip(self.species, states, strict=True):
            if state.startswith("#") and state.endswith(("!", "?")):
                raise InputError(f"the state of {quoted(name)} is the error {quoted(state)}")
            if (earlier := seen.setdefault(name_key(name), state)) != state:
                found = f"{quoted(earlier)} and {quoted(state)}"
                raise InputError(f"{quoted(name)} has two rows that disagree: {found}")
        return dict(zip(self.species, states, strict=True))


def read_traits(source: Source, column: str | None = None) -> dict[str, str]:
    """Each species' state, as text. Unknown states are "?"."""
    table = read_trait_table(source)
    with about(source):
        return table.traits(column)


def read_trait_table(source: Source) -> TraitTable:
    with about(source):
        return _table(table_rows(read_bytes(source), lambda rows: _headed_at(rows) is not None))


def format_traits(traits: Mapping[str, str]) -> str:
    text = StringIO()
    rows = (map(spreadsheet_text, row) for row in [("species", "state"), *traits.items()])
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def tidy_state(value: object) -> str:
    """A cell as a state: 1.0 is "1", and every spelling of unknown is "?"."""
    text = "" if value is None else normalize("NFKC", str(value)).strip()
    if text.casefold() in _UNKNOWN_WORDS:
        return UNKNOWN
    # Without a point or an exponent, as in the range code 01, digits stay as they are.
    if re.fullmatch(r"-?\d{1,9}([.,]\d+|([.,]\d*)?[eE][+-]\d\d)", text):
        number = float(text.replace(",", "."))
        return str(int(number)) if number.is_integer() else text
    return text


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _headed_at(rows: Rows) -> int | None:
    for number, row in enumerate(rows[:_ROWS_TO_INSPECT]):
        if sum(map(bool, row)) > 1 and any(_heading(cell) in _SPECIES_HEADINGS for cell in row):
            return number
    return None


def _split_header(rows: Rows) -> tuple[list[str], Rows]:
    """The headings, which may be none, and the rows below them. Titles above are dropped."""
    if (number := _headed_at(rows)) is not None:
        return rows[number], rows[number + 1 :]
    start = next((k for k, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    if start and not rows[start - 1][0]:  # R leaves the heading of its row names blank
        return rows[start - 1], rows[start:]
    if start == len(rows):
        return [], []
    first, rest = rows[start], rows[start + 1 :]
    is_data = first[0] and all(
        tidy_state(cell) == UNKNOWN
        or re.fullmatch(r"[\d.&/|-]+", cell)
        or any(row[k : k + 1] == [cell] for row in rest)
        for k, cell in enumerate(first[1:], start=1)
    )
    return ([], rows[start:]) if is_data else (first, rest)


def _table(rows: Rows) -> TraitTable:
    header, body = _split_header(rows)
    if not body:
        raise InputError("a trait table needs a column of species and a column of states")
    width = max(map(len, body))
    if header and len(header) == width - 1 and all(len(row) == width and row[-1] for row in body):
        header = ["", *header]  # as R's write.table has it
    for row in body if header else ():
        if any(row[len(header) :]):
            raise InputError(f"the row of {quoted(row[0])} has more cells than there are headings")
    header = header + [""] * (width - len(header))
    columns = [[row[k] if k < len(row) else "" for row in body] for k in range(width)]
    names = _species_column(header, columns)
    kept = [k for k, name in enumerate(columns[names]) if name]
    traits: dict[str, tuple[str, ...]] = {}
    for k, column in enumerate(columns):
        if k != names and (header[k] or (k > names and any(column))):  # not row numbers
            title = header[k] if header[k] and header[k] not in traits else f"column {k + 1}"
            tidy = {cell: tidy_state(cell) for cell in set(column)}
            traits[title] = tuple(tidy[column[row]] for row in kept)
    if not traits or not kept:
        raise InputError("a trait table needs a column of species and a column of states")
    return TraitTable(tuple(columns[names][row] for row in kept), traits)


def _species_column(header: list[str], columns: list[list[str]]) -> int:
    """Of the columns with the most distinct values: the best headed, or the first in words."""
    variety = [len(set(column) - {""}) for column in columns]

    def rank(k: int) -> tuple[bool, int, bool]:
        headings = [*_SPECIES_HEADINGS, _heading(header[k])]
        numeric = all(re.fullmatch(r"[\d.,eE+-]*|NA", cell) for cell in columns[k])
        return variety[k] < 0.8 * max(variety), headings.index(headings[-1]), numeric

    return min(range(len(columns)), key=rank)
