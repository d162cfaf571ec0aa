"""Evolutionary models at slider speed. `core` computes, `explorer` shows, `assets` holds data."""

import pkgutil

# In a checkout the three parts live under separate source roots.
__path__ = pkgutil.extend_path(__path__, __name__)

from .core.version import __version__

__all__ = ["__version__"]
