"""Lays a layer out as the editor shows it: four things first, then every threshold by failure mode."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from dashboard.pages.formats import reason_label
from dashboard.tuning.changes import Change, changes_between
from dashboard.tuning.editor.controls import Control, Group, Row, Table
from dashboard.tuning.editor.sources import Sources
from dashboard.tuning.editor.submission import SINGLES, TABLES, Submission
from dashboard.tuning.editor.texts import typed
from dashboard.tuning.paths import Path, flatten, setting_at
from dashboard.tuning.scope import Scope
from runguard.config import SETTINGS
from runguard.reasons import Reason

HEADLINES = ("mode", "preset", "budget_usd", "tools")
OTHER_GROUPS = {
    "circuit": ("Circuit", "How long a stopped session waits before it may try again."),
    "general": ("General", "What counts as a repeat, what history keeps, and what models cost."),
}


class ConfigForm:
    """Shows `values`, which are an edit of the version `based_on`. `focus` names a field to open at."""

    def __init__(
        self, scope: Scope, values: dict[str, Any], based_on: int, posted: Submission | None = None, focus: str = ""
    ) -> None:
        self.scope, self.values, self.based_on, self.focus = scope, values, based_on, focus
        self.errors = posted.errors if posted else {}
        self._data, self._posted_rows = (posted.data, posted.rows) if posted else ({}, {})
        self._flat, self._sources = flatten(values), Sources(scope, values)

    @classmethod
    def posted(cls, scope: Scope, data: Mapping[str, Any], based_on: int) -> Self:
        base = scope.values_at(based_on)
        submission = Submission(data, base, Sources(scope, base))
        return cls(scope, submission.values, based_on, submission)

    @cached_property
    def base(self) -> dict[str, Any]:
        return self.scope.values_at(self.based_on)

    @cached_property
    def changes(self) -> list[Change]:
        def inherited(path: Path) -> str:
            found = self._sources.inherited(path)
            return f"{found.words} ({found.label.lower()})"

        return changes_between(self.base, self.values, inherited)

    @cached_property
    def controls(self) -> dict[str, Control]:
        return {name: self._control(name, path) for name, path in SINGLES.items()}

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {name: self._table(name) for name in TABLES}

    @cached_property
    def groups(self) -> list[Group]:
        groups = {reason.value: Group(reason, reason_label(reason), reason.summary, True) for reason in Reason}
        groups |= {name: Group(name, *words) for name, words in OTHER_GROUPS.items()}
        wanted = {self.focus, *self.errors} | {change.path[0] for change in self.changes}
        wanted |= {f"action-{change.path[1]}" for change in self.changes if change.path[0] == "actions"}
        for name, control in self.controls.items():
            if name not in HEADLINES:
                groups[control.setting.group].controls.append(control)
                groups[control.setting.group].open |= name in wanted
        for name, table in self.tables.items():
            if name not in HEADLINES:
                groups[table.setting.group].tables.append(table)
                groups[table.setting.group].open |= name in wanted or any(row.errors for row in table.rows)
        return [group for group in groups.values() if group.controls]

    def _control(self, name: str, path: Path) -> Control:
        overridden, error = path in self._flat, self.errors.get(name, "")
        return Control(
            name=name,
            setting=setting_at(path),
            inherited=self._sources.inherited(path),
            text=self._data.get(name, "") if error else typed(self._flat[path]) if overridden else "",
            overridden=overridden,
            error=error,
            warning=self._sources.overruled(name) if overridden and len(path) == 1 else "",
        )

    def _table(self, name: str) -> Table:
        inherited = self._sources.rows(name)
        keys = sorted({path[1] for path in self._flat if path[0] == name} | inherited.keys())
        by_prefix = self._posted_rows.get(name, {f"{name}-{number}": key for number, key in enumerate(keys)})
        rows = [self._row(name, prefix, key, inherited.get(key, "")) for prefix, key in by_prefix.items()]
        return Table(name, SETTINGS[name], rows, blank=self._row(name, f"{name}-NEW", "", ""))

    def _row(self, table: str, prefix: str, key: str, source: str) -> Row:
        cells = [self._control(f"{prefix}-{column}", (table, key, column)) for column in TABLES[table]]
        row = Row(prefix, key, source, cells, self.errors.get(prefix, ""))
        if row.error:  # its values are in no layer, and must not be lost
            for cell in cells:
                cell.text = self._data.get(cell.name, "")
        return row
