"""The one tree type, its Newick form, and random trees. Nothing here recurses.

`pruning` and `joining` hold compiled code, and are imported by name.
"""

from .newick import format_newick, parse_newick
from .simulation import random_tree
from .tree import Tree, name_key

__all__ = ["Tree", "format_newick", "name_key", "parse_newick", "random_tree"]
