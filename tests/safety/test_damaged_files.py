"""A damaged file gives a result or an InputError, whatever its format."""

import gzip
from random import Random

import pytest

from phylolens.core import InputError, io
from phylolens.core.errors import collecting_notices
from tests.safety import damage
from tests.safety.formats import FORMATS, NEXUS_MATRIX, ROWS, members_of, sample, zipped

SLOW = ("setup", "workbook", "tkfstack", "genome", "checkpoint", "population")


@pytest.fixture(autouse=True)
def quiet():
    with collecting_notices():
        yield


def read(name, content):
    return FORMATS[name].read(io.Upload("file", content))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_a_result_or_one_line(name):
    assert read(name, sample(name)) is not None
    for seed in range(8 if name.endswith(SLOW) else 40):
        try:
            read(name, damage.spoil(sample(name), Random(f"{name} {seed}")))
        except InputError as error:
            assert str(error).startswith("file") and str(error).isprintable()


@pytest.mark.parametrize("name", [name for name, it in FORMATS.items() if it.versioned])
def test_a_later_version_is_refused_by_its_number(name):
    document = damage.document_of(sample(name))
    version = document["version"]
    later = {"format": document["format"], "version": version + 1}
    with pytest.raises(InputError, match=f"up to version {version}, not version '{version + 1}'"):
        read(name, damage.with_document(sample(name), later))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("phylip", b"4 12", b"999999999 12", "does not hold the 999999999 rows"),
        ("phylip", b"4 12", b"4 " + b"9" * 5000, "no record found"),
        ("clustal", b"\none", b"\n 7\none1 A\none", "has 1 columns"),
        ("SSE", b'"BiSSE-ness"', rb'"\ud800"', "half a character"),
        ("npz with classes", b"(2, 1)", b"(2, 1 ", "is damaged"),
        ("npz with classes", b"'<f8'", b"'<U2'", "real numbers"),
        ("npz with domains", b"(2, 4, 4)", b"(4, 2, 4)", "shapes do not agree"),
        ("checkpoint", b'"round": 1', b'"round": 7', "damaged or edited"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_the_cause_is_named(name, old, new, cause):
    content = sample(name)
    if content.startswith(b"PK"):
        content = zipped({k: it.replace(old, new) for k, it in members_of(content).items()})
    else:
        content = content.replace(old, new)
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_the_other_blocks_of_a_nexus_file_are_passed_over():
    others = "begin sets; charset all = 1-999999999; end;\nbegin trees; tree t = ((; end;"
    assert read("NEXUS matrix", (NEXUS_MATRIX + others).encode()) == ROWS


def test_a_zip_file_may_be_gzipped_like_any_other():
    plain = sample("zip of families")
    assert read("zip of families", gzip.compress(plain)) == read("zip of families", plain)
