"""The HTTP API for people: what the pages can do, with a token."""
