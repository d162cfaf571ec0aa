"""Trees from Newick and NEXUS files."""

import re

from ..errors import InputError, notify
from ..tree import Tree, parse_newick
from ..tree.newick import COMMENT, QUOTED, unquote
from .files import Source, about, name_of, read_text
from .nexus import STATEMENT, commands

_TREE_NAME = re.compile(rf"(?:{QUOTED}|{COMMENT}|[^=\[])*+=")
_WORD = re.compile(rf"{COMMENT}|({QUOTED}|[^\s,\[]++|,)")
_TITLE = re.compile(r"(?:[ \t]*+(?:#[^\n]*+|[^\n(\[;]*+)\n)*+")


def read_tree(source: Source) -> Tree:
    """The tree in a Newick or NEXUS file. Of several, the first is taken, with a notice."""
    with about(source):
        text = read_text(source).lstrip()
        if text[:6].upper() == "#NEXUS":
            trees, translate = _nexus_trees(text[6:])
        elif "(" not in text and text.count("\n") > 1:
            raise InputError("this is no Newick or NEXUS tree; it may be a table or sequences")
        else:
            text = _TITLE.sub("", text, count=1) or text
            trees, translate = [each for each in STATEMENT.findall(text) if "(" in each], {}
        tree = parse_newick(trees[0] if trees else text, translate)
    if len(trees) > 1:
        notify(f"{name_of(source)} holds {len(trees):,} trees; the first is used")
    return tree


def _nexus_trees(text: str) -> tuple[list[str], dict[str, str]]:
    """Each tree's Newick text, and the names that the first one's tip labels stand for."""
    trees: list[str] = []
    translate: dict[str, str] = {}
    for command, rest in commands(text):
        if command in ("tree", "utree") and (name := _TREE_NAME.match(rest)):
            trees.append(("[&U]" if command == "utree" else "") + rest[name.end() :])
        elif command in ("taxlabels", "translate") and not trees:
            words = [unquote(word) for word in _WORD.findall(rest) if word not in ("", ",")]
            if command == "taxlabels":  # a tree may call a taxon by its number
                numbered = {str(number): word for number, word in enumerate(words, start=1)}
                translate = numbered | {word: word for word in words}
            elif len(words) % 2:
                raise InputError("the TRANSLATE table must pair each number with one name")
            else:
                translate = dict(zip(words[::2], words[1::2], strict=True))
    if not trees:
        raise InputError("this NEXUS file has no TREE command")
    return trees, translate
