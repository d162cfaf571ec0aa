"""The Training explorer, for `panel serve apps/*.py --address 127.0.0.1`."""

from phylolens.explorer import TrainingExplorer
from phylolens.explorer.server import show_page

show_page(TrainingExplorer())
