"""Talks to the server, from background threads."""
