"""Where a session's configuration comes from, and which source wins."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from runguard.config.presets import PRESETS
from runguard.config.schema import SETTINGS
from runguard.config.setting import ConfigError, Setting


class Layers(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Everything that decides the config in force. History keeps it, so a backtest can swap one layer."""

    project: dict[str, Any] = {}
    code: dict[str, Any] = {}
    """What `install` was given."""
    session: dict[str, Any] = {}
    """What this `session` or `guard` was given."""
    dashboard: dict[str, Any] = {}
    version: int = 0
    """The server's version of `project` and `dashboard`; 0 with no server."""
    paused: bool = False
    unconfirmed: bool = False
    """A server is configured but has never answered, so nobody knows whether an operator chose shadow."""

    def resolve(self) -> dict[str, tuple[Any, str]]:
        """The value and the source of each field that some layer sets."""
        resolved: dict[str, tuple[Any, str]] = {}
        for source, values in self._in_order():
            for name, value in values.items():
                if name in resolved and isinstance(value, dict):
                    value = _merged(resolved[name][0], value)
                if name not in resolved or not _holds(name, *resolved[name], against=value):
                    resolved[name] = value, source
        return resolved

    def _in_order(self) -> Iterator[tuple[str, dict[str, Any]]]:
        project, dashboard = understood(self.project), understood(self.dashboard)
        preset = (self.code | self.session | dashboard).get("preset")
        if preset is None and "preset" in project:  # a project's own values refine the preset that it chose
            yield "preset", PRESETS[project["preset"]]
        yield "project", project
        if preset is not None:
            yield "preset", PRESETS[preset]
        yield "code", self.code
        yield "session", self.session
        yield "dashboard", dashboard


def understood(values: dict[str, Any], settings: Mapping[str, Setting] = SETTINGS) -> dict[str, Any]:
    """The values that this version can use. A newer server may send others, also as one cell of a table."""
    usable = {}
    for name, value in values.items():
        if (setting := settings.get(name)) is None:
            continue
        if isinstance(value, dict) and setting.columns:
            value = {key: understood(row, setting.columns) for key, row in value.items() if isinstance(row, dict)}
        elif isinstance(value, dict):
            value = {key: cell for key, cell in value.items() if _fits(setting, {key: cell})}
        with suppress(ConfigError):
            usable[name] = setting.check(name, value)
    return usable


def joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The fields of a session that two callers have open. The second's win, but loosen no cap."""
    resolved = Layers(session=first, dashboard=second).resolve()
    return {name: resolved[name][0] for name in first | second}


def _fits(setting: Setting, value: Any) -> bool:
    try:
        setting.check("", value)
    except ConfigError:
        return False
    return True


def _holds(name: str, value: Any, source: str, against: Any) -> bool:
    """Does an earlier layer's value stand against a later one's?"""
    if name == "capture":  # nobody can make text leave a process whose owner kept it in
        return bool(value == "none")
    if source == "session" and SETTINGS[name].cap and value is not None:
        return against is None or against > value
    return False


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    return earlier | {
        key: earlier.get(key, {}) | value if isinstance(value, dict) else value for key, value in later.items()
    }
