"""The cells of CSV, TSV and other delimited text, and of xlsx workbooks."""

import csv
import warnings
import zipfile
from collections.abc import Callable, Iterable
from io import BytesIO, StringIO
from itertools import islice

from ..errors import InputError, quoted
from .files import MAX_BYTES, decode

MAX_CELLS = 20_000_000
_ROWS_TO_INSPECT = 50

Rows = list[list[str]]


def is_workbook(content: bytes) -> bool:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or locked Excel file; save it as .xlsx or .csv")
    return content.startswith(b"PK\x03\x04")


def table_rows(content: bytes, is_wanted: Callable[[Rows], bool] = lambda rows: False) -> Rows:
    """Trimmed cells, without empty rows and comments. `is_wanted` picks a workbook's sheet."""
    if is_workbook(content):
        return _workbook_rows(content, is_wanted)
    return _text_rows(decode(content))


def _filled(rows: Iterable[Iterable[object]]) -> Rows:
    kept, count = [], 0
    for row in rows:
        cells = ["" if cell is None else str(cell).strip() for cell in row]
        if (count := count + len(cells) + 1) > MAX_CELLS:
            raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells")
        if any(cells) and not cells[0].startswith("#"):
            kept.append(cells)
    return kept


def _text_rows(text: str) -> Rows:
    def rows(separator: str) -> Iterable[list[str]]:
        return csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)

    def split_rows(separator: str) -> float:
        try:
            top = list(islice(filter(None, rows(separator)), _ROWS_TO_INSPECT))
        except csv.Error:
            return 0
        # Names may hold spaces, so any other separator that splits most rows is the one.
        return sum(len(row) > 1 for row in top) * (0.5 if separator == " " else 1)

    try:
        return _filled(rows(max("\t;,| ", key=split_rows)))
    except csv.Error as error:
        raise InputError(f"the table is damaged, perhaps by a stray quote ({error})") from None


def _workbook_rows(content: bytes, is_wanted: Callable[[Rows], bool]) -> Rows:
    """The first sheet that is wanted, or else the one with the most rows."""
    import openpyxl

    try:
        if (
            sum(entry.file_size for entry in zipfile.ZipFile(BytesIO(content)).infolist())
            > MAX_BYTES
        ):
            raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)
            longest: Rows = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                rows = _filled(sheet.iter_rows(values_only=True))
                if is_wanted(rows):
                    return rows
                longest = max(longest, rows, key=len)
            return longest
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, the XML parser and openpyxl each have their own
        raise InputError(f"the workbook is damaged, or is not xlsx ({quoted(error)})") from None
