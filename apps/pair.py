"""The Pair explorer, for `panel serve apps/*.py --address 127.0.0.1`."""

from phylolens.explorer import PairExplorer
from phylolens.explorer.server import show_page

show_page(PairExplorer())
