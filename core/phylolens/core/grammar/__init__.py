"""Grammars built by elaboration, their parsers, and structural alignment."""
