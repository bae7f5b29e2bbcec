"""Feeds other people's monitoring."""
