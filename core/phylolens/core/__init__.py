"""Numerics and file formats. Import an area by name: `from phylolens.core import mixdom`."""

from .errors import InputError, Notice

__all__ = ["InputError", "Notice"]
