"""What is kept of a message once its text has been read."""

from msgspec import Struct


class TalkScores(Struct, kw_only=True, omit_defaults=True):
    """A message may be neither `fruitless` nor `advances`: fresh wording alone proves nothing."""

    similarity: float = 0.0
    """0 to 1: how much it resembles the step `like`; for a job, how much of it its sender had asked for before."""
    novelty: float = 1.0
    """0 to 1: the share of its words that nobody had used."""
    like: int | None = None
    """The index of the earlier step that it most resembles."""
    fruitless: bool = False
    """It says again what had been said."""
    advances: bool = False
    """It brings something new: a figure, a name, a substantial thought or, for a job, another subject."""
