"""The Grammar explorer: build a model by elaboration, and align two sequences under it."""
