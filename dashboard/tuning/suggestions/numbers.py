"""Numbers that a person would choose."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Context

from dashboard.tuning.editor.texts import kind_of
from runguard.config import Setting

TWO_DIGITS = [float(f"{digits}e{power}") for power in range(-6, 12) for digits in range(10, 100)]


def rounded_up(number: float) -> float:
    """To two significant digits."""
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{number:.12g}"))


def above(setting: Setting, value: float) -> Sequence[float]:
    """The values that the setting may be raised to, in order."""
    assert setting.high is not None
    if kind_of(setting) is int:
        return range(int(value) + 1, int(setting.high) + 1)
    return [number for number in TWO_DIGITS if value < number <= setting.high]
