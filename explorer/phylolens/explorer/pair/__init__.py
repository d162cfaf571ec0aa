"""The Pair explorer and `phylolens align`."""
