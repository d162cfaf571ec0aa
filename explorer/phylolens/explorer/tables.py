"""Results as TSV."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO


def tsv(columns: Sequence[str], rows: Iterable[Iterable[object]], digits: int = 8) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return "'" * value.startswith(("=", "+", "-", "@")) + value
        return f"{value:.{digits}g}" if isinstance(value, float) else value

    text = StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(cell, row) for part in ([columns], rows) for row in part)
    return text.getvalue()
