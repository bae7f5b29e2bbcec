"""The parts of the form, as the templates draw them."""

from dataclasses import dataclass, field

from dashboard.tuning.editor.sources import Inherited
from dashboard.tuning.editor.texts import kind_of, options_of, typed
from runguard.config import Setting


@dataclass
class Control:
    """One input. Left empty, it inherits."""

    name: str
    setting: Setting
    inherited: Inherited
    text: str
    overridden: bool
    error: str = ""
    warning: str = ""

    @property
    def options(self) -> tuple[str, ...]:
        return options_of(self.setting)

    @property
    def kind(self) -> str:
        return kind_of(self.setting).__name__

    @property
    def inherited_text(self) -> str:
        return typed(self.inherited.value)

    @property
    def shown(self) -> str:
        """For radio buttons and checkboxes, which cannot be left empty."""
        return self.text or self.inherited_text

    @property
    def bounds(self) -> str:
        low, high = self.setting.low, self.setting.high
        # Bounds that only keep arithmetic safe say nothing to a reader.
        return "" if low is None or high is None or high >= 10**6 else f"From {low:,} to {high:,}."


@dataclass
class Row:
    prefix: str
    key: str
    source: str
    """Of the layer that also has this row, whose name then cannot be changed or removed."""
    cells: list[Control]
    error: str = ""

    @property
    def columns(self) -> list[Control]:
        return [cell for cell in self.cells if not cell.setting.per_tool]

    @property
    def thresholds(self) -> list[Control]:
        return [cell for cell in self.cells if cell.setting.per_tool]

    @property
    def own_thresholds(self) -> int:
        return sum(bool(cell.text) or cell.inherited.source != "default" for cell in self.thresholds)

    @property
    def errors(self) -> list[str]:
        return [error for error in (self.error, *(cell.error for cell in self.cells)) if error]


@dataclass
class Table:
    name: str
    setting: Setting
    rows: list[Row]
    blank: Row


@dataclass
class Group:
    name: str
    title: str
    summary: str
    is_reason: bool = False
    controls: list[Control] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    open: bool = False

    @property
    def overrides(self) -> int:
        rows = [row for table in self.tables for row in table.rows if any(cell.overridden for cell in row.cells)]
        return sum(control.overridden for control in self.controls) + len(rows)
