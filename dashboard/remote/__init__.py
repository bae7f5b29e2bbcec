"""Judges agents that hold no engine: over `/v1/check`, `/v1/record` and `/v1/steps`, and from their traces."""
