import gzip
from io import BytesIO

import openpyxl
import pytest

from phylolens.core import InputError, io

CLEAN = {"Avia alba": "0", "Bura minor": "1", "Cora lutea": "?", "Dora viridis": "1"}
BODY = "Avia alba,0\nBura minor,1\nCora lutea,NA\nDora viridis,1.0\n"
WIDE = "diet,Species,mass\n0,Avia alba,1.5\n1,Bura minor,2\n,Cora lutea,3\n1,Dora viridis,4\n"


def read(content, column=None):
    return io.read_traits(
        io.Upload("t", content.encode() if isinstance(content, str) else content), column
    )


def workbook():
    book, saved = openpyxl.Workbook(), BytesIO()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet()
    for row in [
        ["Table S1"],
        [],
        ["Taxon", "diet"],
        *([k, None if v == "?" else int(v)] for k, v in CLEAN.items()),
    ]:
        sheet.append([None, *row])
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "bird,diet\n" + BODY.replace("1.0", "1.000e+00").replace(",0", ",０"),
        "Table S1: diet of birds, 2020\n\nSpecies,Diet\n" + BODY + ",\n",
        "sep=;\nspecies;state\n" + BODY.replace(",", ";").replace(".", ","),
        ("species\tstate\r\n" + BODY.replace(",", "\t")).encode("utf-16"),
        gzip.compress(BODY.encode()),
        '"","x"\n' + BODY,
        '"","species","diet"\n'
        + "".join(f'"{k}",{row}\n' for k, row in enumerate(BODY.splitlines())),
        '"species" "diet"\n'
        + "".join(f'"{k}" "{a}" {b}\n' for k, (a, b) in enumerate(CLEAN.items())),
        workbook(),
    ],
    ids=range(10),
)
def test_tables_as_people_save_them(content):
    assert read(content) == CLEAN


def test_a_column_can_be_chosen():
    assert read(WIDE, "Diet") == CLEAN


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (WIDE, None, "choose the trait's column from diet, mass"),
        (WIDE, "size", "no column 'size'"),
        (BODY + "Avia_alba,1\n", None, "'Avia_alba' has two rows"),
        ("species,state\na,0\nb,0,1\n", None, "row of 'b' has more cells"),
        ('species,state\na,"0\nb,1\n', None, "quote|needs a column"),
        ("a\nb\nc\n", None, "needs a column"),
        ("species,state\na,0\nb,#REF!\n", None, "'b' is the error '#REF!'"),
        (workbook()[:900], None, "damaged"),
    ],
    ids=range(8),
)
def test_mistakes_are_named(content, column, cause):
    with pytest.raises(InputError, match=cause):
        read(content, column)
