import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylolens.core import InputError, io, training
from phylolens.core.errors import Notice
from phylolens.core.io import families
from tests.core.training.known import TRUTH

ONE = "# STOCKHOLM 1.0\n#=GF ID one\na MKVLW-E\nb MKILWDE\n//\n"
TWO = "# STOCKHOLM 1.0\n#=GF AC PF2\na MKV\nb MRV\n\na LWE\nb l.e\n#=GC SS ...\n//\n"
BOTH = [("one", {"a": "MKVLW-E", "b": "MKILWDE"}), ("PF2", {"a": "MKVLWE", "b": "MRVL-E"})]


def read(content):
    content = content.encode() if isinstance(content, str) else content
    return list(io.read_families(io.Upload("mine.sto", content)))


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        ONE + TWO,
        f"My families\n\n{ONE}\n\n{TWO}\n".replace("\n", "\r\n").encode("utf-8-sig"),
        (ONE + TWO).encode("utf-16"),
        (ONE + TWO).replace("\n", "\r"),
        (ONE + "\ufeff" + TWO).rstrip(),
        ONE + TWO.split("\n", 1)[1],
        gzip.compress(ONE.encode()) + gzip.compress(TWO.encode()),
    ],
    ids=range(7),
)
def test_families_read_the_same_however_they_were_saved(content, block, monkeypatch):
    monkeypatch.setattr(families, "_BLOCK_BYTES", block)
    assert [family[:2] for family in read(content)] == BOTH


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (ONE + TWO[:-3], "family 'PF2': the Stockholm file is cut short"),
        (ONE[:-3] + TWO, "family 'one': the Stockholm file is cut short"),
        (ONE + TWO.replace("MRV", "MR"), "family 'PF2': record '.' has . columns"),
        (ONE + TWO.replace("MRV", "M1V"), "family 'PF2': record 'b' has '1'"),
        (ONE + ONE.replace("ID one", "TIME soon"), "family 'number 2': its TIME must be a number"),
        (
            ONE + ONE.replace("MKVLW-E", "ACGTACG").replace("MKILWDE", "ACGTACC"),
            "family 'one': it looks like DNA",
        ),
        (gzip.compress((ONE + TWO).encode())[:-9], "the gzip file is damaged"),
        (">a\nMK-V\n>b\nMKV\n", "record '.' has . columns"),
        (">a\nMKV\n", "family 'mine': a pair takes two sequences"),
        ("", "the file is empty"),
    ],
    ids=range(10),
)
def test_damage_is_reported_by_file_and_family(content, words):
    with pytest.raises(InputError, match=f"^mine.sto: {words}"):
        training.Corpus(read(content))


@given(st.integers(0, len(ONE + TWO)), st.integers(0, 9), st.binary(max_size=3))
@pytest.mark.filterwarnings("ignore::phylolens.core.errors.Notice")
def test_any_damage_gives_a_corpus_or_an_input_error(at, cut, junk):
    whole = (ONE + TWO).encode()
    try:
        found = read(whole[:at] + junk + whole[at + cut :])
        corpus = training.Corpus(found)
    except InputError as error:
        assert "mine.sto" in str(error)
    else:
        sizes = [sum(bool(row.strip("-")) for row in it.rows.values()) for it in found]
        assert corpus.families["rows"].tolist() == [size for size in sizes if size > 1]
        assert set(corpus.pairs["family"]) == set(range(len(corpus.families)))


def test_a_folder_is_searched_in_order_and_other_files_are_named(tmp_path):
    (tmp_path / "deeper").mkdir()
    (tmp_path / "deeper/loose").write_text(">a\nMKVLW\n>b\nMKW\n")
    for name, text in {"b.sto": TWO, "a.STO": ONE, "README": "Notes", ".hidden.fa": "?"}.items():
        (tmp_path / name).write_text(text)
    with pytest.warns(Notice, match="README"):
        found = [(it.name, it.aligned) for it in io.read_families(tmp_path)]
    assert found == [("one", True), ("PF2", True), ("loose", False)]


def test_simulated_pairs_survive_a_file_with_their_times_and_empty_sequences():
    pairs = list(training.simulate_pairs(TRUTH, 30, [0.1, 1 / 3]))
    direct, saved = training.Corpus(pairs), training.Corpus(read(io.format_families(pairs)))
    assert direct.digest == saved.digest and not direct.pairs["lengths"].any(axis=1).all()
    assert saved.known_times.tolist() == [0.1, 1 / 3] * 15


@pytest.mark.parametrize("aligned", [True, False])
def test_cherries_are_the_closest_pairs_and_distant_pairs_add_to_them(aligned):
    random, rows = np.random.default_rng(0), {}
    for clade in range(5):
        rows[f"a{clade}"] = "".join(random.choice(list("ACDEFGHIKL"), 40))
        rows[f"b{clade}"] = rows[f"a{clade}"][:-4] + "WWWW"
    family = io.Family("f", rows, aligned)
    cherries = training.Corpus([family], distant=0).pairs["rows"].tolist()
    assert sorted(cherries) == [[k, k + 1] for k in range(0, 10, 2)]
    more = training.Corpus([family], distant=3).pairs["rows"].tolist()
    assert len(more) > 10 and all(more.count(pair) == 1 for pair in more + cherries)
