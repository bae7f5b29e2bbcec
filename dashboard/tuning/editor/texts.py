"""A setting's value as it is typed, and as it is read."""

import re
from decimal import Decimal
from types import NoneType
from typing import Any, get_args, get_origin

from runguard.config import ConfigError, Setting

NONE = "none"
"""Typed to lift a limit that another layer sets."""
SWITCH = {"on": True, "off": False}
THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def kind_of(setting: Setting) -> type:
    """`bool`, `int`, `float`, `list`, `dict` or `str`."""
    types = {get_origin(kind) or kind for kind in (setting.type, *get_args(setting.type))}
    return next((kind for kind in (dict, list, bool, int, float) if kind in types), str)


def options_of(setting: Setting) -> tuple[str, ...]:
    return tuple(SWITCH) if kind_of(setting) is bool else setting.choices


def typed(value: Any) -> str:
    if value is None:
        return NONE
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{Decimal(repr(value)).normalize():f}" if isinstance(value, float) else str(value)


def describe(setting: Setting, value: Any) -> str:
    if setting.unit == "USD" and value is not None:
        return f"${value:,.2f}" if round(value, 2) == value else f"${typed(value)}"
    return f"{value:,}" if type(value) is int else typed(value)


def parse(name: str, setting: Setting, text: str) -> Any:
    """Raises `ConfigError`."""
    kind = kind_of(setting)
    if text.lower() == NONE and NoneType in get_args(setting.type):
        return None
    if kind is list:
        return setting.check(name, [part.strip() for part in text.split(",") if part.strip()])
    if kind in (int, float):
        return setting.check(name, _number(name, text.removeprefix("$"), kind))
    return setting.check(name, SWITCH.get(text, text) if kind is bool else text)


def _number(name: str, text: str, kind: type) -> float:
    try:
        # Any other comma may be a decimal one, and dropping that would multiply a budget.
        number = float(text.replace(",", "") if THOUSANDS.fullmatch(text) else text)
    except ValueError:
        raise ConfigError(name, f"must be a number, such as {'5' if kind is int else '0.5'}") from None
    if kind is int and not number.is_integer():
        raise ConfigError(name, "must be a whole number")
    return kind(number)
