"""The Diversification explorer, for `panel serve apps/*.py --address 127.0.0.1`."""

from phylolens.explorer import DiversificationExplorer
from phylolens.explorer.server import show_page

show_page(DiversificationExplorer())
