import gzip
import os
from contextlib import suppress
from io import StringIO

import pytest
from Bio import AlignIO
from hypothesis import given, settings
from hypothesis import strategies as st

from phylolens.core import InputError, io
from phylolens.core.io import files

ROWS = {"heron_kinase_1": "MSTEKLVCIGDG--FGKVW", "otter": "MS-EKLICLGEGSAFGRVW"}
A, B = ROWS.values()
FASTA = f">heron_kinase_1 a bird\n{A}\n>otter\n{B}\n"


def read(content, reader=io.read_alignment):
    return reader(io.Upload("in.txt", content.encode() if isinstance(content, str) else content))


@pytest.mark.parametrize(
    "content",
    [
        FASTA,
        FASTA.lower().replace("-", "."),
        FASTA.replace("\n", "\r\n").encode("utf-8-sig"),
        FASTA.replace("\n", "\r"),
        FASTA.encode("utf-16"),
        FASTA.replace("bird", "héron").encode("cp1252"),
        gzip.compress(FASTA.encode(), mtime=0),
        f"My kinases\n\n; note\n  > heron_kinase_1\n{A[:9]} {A[9:]}*\n"
        f"\n\ufeff>otter\n{B[:5]}\n{B[5:]}",
        f"# STOCKHOLM 1.0\n#=GF ID x\nheron_kinase_1 {A}\notter {B}\n#=GC RF xx\n//\n",
        f"MUSCLE (3.8) multiple sequence alignment\n\nheron_kinase_1 {A[:9]} 9\notter {B[:9]} 8\n"
        f"      ** *\n\nheron_kinase_1 {A[9:]}\notter {B[9:]}\n",
        f" 2 19\nheron_kinase_1 {A[:9]}\notter {B[:9]}\n\n{A[9:]}\n{B[9:]}\n",
        f"2 19\nheron_kinase_1 {A[:9]}\n{A[9:]}\notter\n{B[:9]}\n{B[9:]}\n",
    ],
    ids=range(12),
)
def test_files_as_users_save_them(content):
    assert read(content) == ROWS
    assert read(content, io.read_sequences) == {k: v.replace("-", "") for k, v in ROWS.items()}


def test_strict_phylip_names_may_hold_spaces_and_touch_the_residues():
    assert read("2 4\nHomo sap  AC?T\nPan_trogloACGT\n") == {
        "Homo sap": "ACNT",
        "Pan_troglo": "ACGT",
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (bytes(range(256)), "not a text file"),
        ("MKVLAAGIW\n", "'>name'"),
        ("MKVLAAGIWMKVLAAGIWMKVLAAGIW\n>b\nMKV\n", "first sequence has no '>name'"),
        (">a\nMK\n>a\nMR\n", "two records are named 'a'"),
        (">a\nM-K*V\n", r"'a' has '\*' at position 3"),
        (">a\nMK1V\n", "'a' has '1'"),
        (">\nMKV\n", "record 1 has no name"),
        (">a\nMKV\n>b\nMK\n>c\nMKV\n", "'b' has 2 columns"),
        ("# STOCKHOLM 1.0\na MK\nb MK\na MR\n//\n", "two records are named 'a'"),
        ("# STOCKHOLM 1.0\na MK\nb MK\n", "cut short"),
        ("# STOCKHOLM 1.0\na MK\n//\n" * 2, "several alignments"),
        ("CLUSTAL\n\na MKV\nb MK\nc MKV\n", "'b' has 2 columns"),
        ("3 2\na MK\nb MK\n", "3 rows of 2"),
        ("2 2\na MK\na MK\n", "two records are named 'a'"),
        (gzip.compress(FASTA.encode(), mtime=0)[:30], "gzip file is damaged"),
    ],
)
def test_mistakes_name_their_cause(content, words):
    with pytest.raises(InputError, match=f"^in.txt: .*{words}"):
        read(content)


def test_a_file_that_unpacks_hugely_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read(gzip.compress(b">a\n" + b"A" * (2 << 20)))


@pytest.mark.parametrize("layout", io.ALIGNMENT_FORMATS)
def test_what_is_written_is_read_back_here_and_by_biopython(layout):
    rows = {"sp|P1|a_very_long_name_that_runs_past_thirty(1)": A * 5, "b": B * 5}
    text = io.format_alignment(rows, layout, {"PP_cons": "*" * 95})
    theirs = AlignIO.read(StringIO(text), layout.replace("phylip", "phylip-relaxed"))
    assert read(text) == {record.id: str(record.seq) for record in theirs} == rows


@settings(max_examples=300)
@given(
    st.sampled_from(list(io.ALIGNMENT_FORMATS)),
    st.integers(0, 120),
    st.integers(0, 9),
    st.binary(max_size=3),
)
def test_damage_raises_only_input_errors(layout, start, length, junk):
    content = io.format_alignment(ROWS, layout).encode()
    with suppress(InputError):
        rows = read(content[:start] + junk + content[start + length :])
        assert len(set(map(len, rows.values()))) == 1


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    io.write_whole(tmp_path / "out", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        io.write_whole(tmp_path / "out", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


_NEXUS = """#NEXUS
begin data; dimensions ntax=2 nchar=6;
format datatype=dna missing=? gap=- matchchar=. interleave;
matrix
'Pan paniscus' AC?
{second} ..G

'Pan paniscus' T-A
{second} .CC
; end;
"""


def test_a_nexus_matrix_is_an_alignment():
    def read(text):
        return io.read_alignment(io.Upload("a.nex", text.encode()))

    assert read(_NEXUS.format(second="Homo")) == {"Pan paniscus": "ACNT-A", "Homo": "ACGTCC"}
    with pytest.raises(InputError, match="'Pan paniscus' does not have the 7 columns"):
        read(_NEXUS.format(second="Homo").replace("nchar=6", "nchar=7"))
    with pytest.raises(InputError, match="no matrix"):
        read("#NEXUS\nbegin trees; tree a = (b,c); end;")
