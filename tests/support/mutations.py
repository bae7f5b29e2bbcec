ODD = [None, True, -1, 10**400, float("nan"), "", "\0 \ud83d", "9" * 30, [None], {"\ud83d": {}}]


def mutations(value):
    """Copies of a JSON value, each with one part of it replaced by something odd."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in mutations(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:at], odd, *value[at + 1 :]] for at in range(len(value)) for odd in mutations(value[at]))
