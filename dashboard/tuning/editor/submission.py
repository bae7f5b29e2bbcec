"""Reads a posted form into a layer. What was not posted, or is posted as it was shown, stays as it is stored."""

from collections.abc import Mapping
from typing import Any

from dashboard.tuning.editor.sources import Sources
from dashboard.tuning.editor.texts import kind_of, parse, typed
from dashboard.tuning.paths import Path, flatten, nest, place_of, setting_at
from runguard.config import SETTINGS, ConfigError
from runguard.reasons import Reason
from runguard.values import storable

TABLES = {name: setting.columns for name, setting in SETTINGS.items() if setting.columns}
SINGLES: dict[str, Path] = {
    **{name: (name,) for name, setting in SETTINGS.items() if kind_of(setting) is not dict},
    **{f"action-{reason}": ("actions", reason.value) for reason in Reason if reason != Reason.PAUSED},
}
"""Every input outside the tables, by name."""


def is_checkbox(path: Path) -> bool:
    setting = setting_at(path)
    return len(path) == 3 and kind_of(setting) is bool and not setting.per_tool


class Submission:
    def __init__(self, data: Mapping[str, Any], base: dict[str, Any], sources: Sources) -> None:
        self.data = {name: storable(data[name]) for name in data}
        self.errors: dict[str, str] = {}
        """By the input's name."""
        self.rows: dict[str, dict[str, str]] = {}
        """For each table that was posted, its rows' keys by their inputs' prefix."""
        self._sources = sources
        self._stored, self._flat = flatten(base), flatten(base)
        for name, path in SINGLES.items():
            if name in data:
                untouched = self.data[name] == self.data.get(f"{name}-inherited")
                self._take(name, path, "" if untouched else self.data[name])
        for table in TABLES:
            if f"{table}-posted" in data:
                self._take_table(table)
        self.values = nest(self._flat)

    def _take(self, name: str, path: Path, text: str) -> None:
        setting, text = setting_at(path), text.strip()
        if path in self._stored and text == typed(self._stored[path]).strip():
            self._flat[path] = self._stored[path]
        elif not text:
            self._flat.pop(path, None)
        else:
            try:
                self._flat[path] = parse(name, setting, text)
            except ConfigError as error:
                place = place_of(path)
                self.errors[name] = f"{setting.title}{f' ({place})' if place else ''}: {error.problem}."

    def _take_table(self, table: str) -> None:
        known = {path[1] for path in self._stored if path[0] == table} | self._sources.rows(table).keys()
        self._flat = {path: value for path, value in self._flat.items() if path[0] != table}
        self.rows[table] = {
            name.removesuffix("-key"): key if key in known else key.strip()
            for name, key in self.data.items()
            if name.startswith(f"{table}-") and name.endswith("-key")
        }
        taken = set()
        for prefix, key in self.rows[table].items():
            if key and key not in taken:
                taken.add(key)
                for column in TABLES[table]:
                    self._take_cell(f"{prefix}-{column}", (table, key, column))
            elif key:
                self.errors[prefix] = f"{SETTINGS[table].title}: {key} has two rows."
            elif any(self.data.get(f"{prefix}-{column}") for column in TABLES[table]):
                self.errors[prefix] = f"{SETTINGS[table].title}: a row has no name."

    def _take_cell(self, name: str, path: Path) -> None:
        text = self.data.get(name, "")
        if is_checkbox(path):
            ticked = bool(text)
            differs = ticked != self._sources.inherited(path).value
            text = typed(ticked) if differs or self._stored.get(path) == ticked else ""
        self._take(name, path, text)
