"""Signals read text and emit raw scores. They take no config, so stored scores suit any later config."""
