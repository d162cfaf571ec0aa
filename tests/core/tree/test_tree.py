import gzip
import itertools

import dendropy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phylolens.core import InputError, Notice, io
from phylolens.core.tree import Tree, format_newick, parse_newick, random_tree

CLEAN = "((Avia_alba:1,b:1):2,c:3);\n"


def read(text):
    return io.read_tree(io.Upload("t.tre", text if isinstance(text, bytes) else text.encode()))


def test_depths_agree_with_dendropy():
    tree = random_tree(40, rate_spread=0.5, seed=1)
    other = dendropy.Tree.get(data=format_newick(tree), schema="newick")
    wanted = {tip.taxon.label: tip.distance_from_root() for tip in other.leaf_nodes()}
    assert dict(zip(tree.tip_names, tree.depths[tree.tips], strict=True)) == pytest.approx(wanted)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab '\"(),:;[]é_=", min_size=1).map(str.strip), st.booleans())
def test_any_name_survives_a_file(name, rooted):
    tree = Tree([2, 2, -1], [0.1, 1 / 3, np.nan], (name, "other", ""), rooted)
    back = read(format_newick(tree))
    assert (back.names, back.rooted, back.lengths[1]) == (tree.names, rooted, 1 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "(('Avia_alba':1.0E0, b : 1)[&a={1,2};]:[x]2,\r\n c:3)",
        "My tree\n# made in R (ape)\n\n" + CLEAN,
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "#nexus\n[it's; fine]begin trees; translate 1 Avia_alba, 2 'b', 3 c;\n"
        "TREE * 'a=b' [&lnP=-1] = [&R] ((1:1,2:1):2,3:3);end;",
        "#NEXUS\nbegin taxa; taxlabels Avia_alba b c; end; begin trees; tree t=((1:1,b:1):2,3:3);",
    ],
)
def test_files_as_programs_save_them(text):
    assert format_newick(read(text)) == CLEAN


def test_the_first_of_several_trees_is_used_with_a_notice():
    with pytest.warns(Notice, match="2 trees"):
        assert format_newick(read(CLEAN + "(x,y);")) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("((a,b),c", "parentheses"),
        ("((a,b),c:", "parentheses"),
        ("(a,b));", "parentheses"),
        ("species,state\na,0\nb,1\n", "it may be a table"),
        ("(a b,a_b);", "a_b"),
        ("(a:x,b);", "'a' is 'x'"),
        ("(a:inf,b);", "infinite"),
        ("('a,b);", "quotation"),
        ("(a[,b);", "comment"),
        (">a\nACGT\n", "Newick"),
        ("#NEXUS\nbegin data; end;", "no TREE"),
    ],
)
def test_damage_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_deep_ladder_needs_no_recursion():
    text = "(" * 5000 + "t0:1" + "".join(f",t{k}:{k}):1" for k in range(1, 5001)) + ";\n"
    tree = read(text)
    assert format_newick(tree) == text
    assert (tree.depths[tree.tips] == 5000).all()
    assert tree.depths[tree.common_ancestor(["t3", "t40"])] == 4960


def test_only_nodes_in_postorder_make_a_tree():
    """Of the 120 ways to put six nodes before their parents, Catalan's 42 are in postorder."""
    made = 0
    for above in itertools.product(*(range(node + 1, 6) for node in range(5))):
        try:
            tree = Tree([*above, -1], np.ones(6), tuple("abcdef"))
        except InputError:
            continue
        made += 1
        assert parse_newick(format_newick(tree)).parents.tolist() == [*above, -1]
    assert made == 42


def test_resolving_keeps_tips_in_place():
    tree = parse_newick("((((a:1):2,b:3,c:3,(d:1,e:1):2,f:3):1):1);")
    binary = tree.resolved()
    assert set(binary.child_counts) == {0, 2}
    assert binary.tip_names == tree.tip_names
    assert (binary.depths[binary.tips] == 3).all()


def test_random_trees_have_the_yule_share_of_cherries():
    tree = random_tree(3000, height=2.0, seed=0)
    assert tree.depths[tree.tips] == pytest.approx(2.0)
    cherries = (np.bincount(tree.parents[tree.tips]) == 2).sum()
    assert cherries == pytest.approx(1000, abs=4 * np.sqrt(2 * 3000 / 45))
