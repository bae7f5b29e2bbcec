"""Judges stored sessions again under an edit."""
