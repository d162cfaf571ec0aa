"""The kinds of plot. Each is one description of its data, with a live view and a print drawing."""

from .alignment import AlignmentText, Strip
from .bars import Bars
from .base import Plot, View
from .captioned import Captioned
from .curves import Curve, Curves
from .graph import StateGraph
from .heat_map import HeatMap, Trace
from .logo import Logo
from .style import ColourScale
from .surface import Mark, SurfacePlot
from .tracks import Tracks
from .tree import TreePlot

__all__ = [
    "AlignmentText",
    "Bars",
    "Captioned",
    "ColourScale",
    "Curve",
    "Curves",
    "HeatMap",
    "Logo",
    "Mark",
    "Plot",
    "StateGraph",
    "Strip",
    "SurfacePlot",
    "Trace",
    "Tracks",
    "TreePlot",
    "View",
]
