"""Edits worth considering. None applies itself."""
