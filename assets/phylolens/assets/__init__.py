"""Bundled models and examples. SOURCES.md says where each comes from."""
