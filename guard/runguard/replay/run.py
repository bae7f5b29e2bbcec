"""What a replay file holds."""

from typing import Any

from msgspec import Struct

from runguard.engine.steps import Step


class Run(Struct):
    id: Any
    """As the file gives it."""
    steps: list[Step]
    agent: str
    """Whose session it becomes on the server."""


class Problem(Struct):
    """A record that could not be read."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"
