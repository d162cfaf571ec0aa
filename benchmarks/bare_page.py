"""The least that a Panel page with a picture can be: the yardstick for the first picture."""

import panel as pn
from bokeh.plotting import figure

plot = figure()
plot.line([0, 1], [0, 1])
pn.panel(plot).servable()
