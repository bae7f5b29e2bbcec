from collections.abc import Mapping
from typing import Any


def whole_number(parameters: Mapping[str, Any], name: str) -> int | None:
    """None where it is missing or bad: most only say where to look, so a bad one is as good as none."""
    given = parameters.get(name) or ""
    return int(given) if given.isdecimal() and len(given) < 16 else None
