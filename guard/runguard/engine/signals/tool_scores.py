"""What is kept of a tool call once its text has been read."""

from msgspec import Struct


class ToolScores(Struct, kw_only=True, omit_defaults=True):
    similarity: float = 0.0
    """0 to 1: how much its arguments resemble those of the step `like`."""
    novelty: float = 1.0
    """0 to 1: how much of its result was new."""
    like: int | None = None
    """The index of the earlier step that it most resembles."""
    fruitless: bool = False
    """It repeated earlier work and brought nothing new."""
