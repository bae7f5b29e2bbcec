from os import urandom

FIRST_S = 0.25
LONGEST_S = 10.0


def backoff_s(failures: int) -> float:
    """A doubling wait, with jitter so that agents don't return in step. It leaves the agent's `random` alone."""
    return min(FIRST_S * 2.0 ** min(failures, 16), LONGEST_S) * (0.5 + urandom(1)[0] / 510)
