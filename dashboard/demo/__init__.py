"""Scripted agents that fill the Demo project."""
