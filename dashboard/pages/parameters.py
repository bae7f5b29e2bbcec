def whole_number(given: str | None) -> int | None:
    """None for a parameter that is missing or bad: most only say where to look, so a bad one is as good as none."""
    return int(given) if given and given.isdecimal() and len(given) < 16 else None
