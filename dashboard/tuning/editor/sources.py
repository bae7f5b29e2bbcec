"""What each value would be if the layer being edited did not set it, and where that comes from."""

from typing import Any, NamedTuple

from dashboard.tuning.editor.texts import describe
from dashboard.tuning.paths import Path, flatten, setting_at
from dashboard.tuning.scope import Scope

LABELS = {"default": "Default", "preset": "Preset", "project": "Project", "code": "Code", "session": "Code: session"}

EXPLANATIONS = {
    "preset": "From the preset in force",
    "project": "From the project's defaults",
    "code": "The agent's code passes this to runguard.install()",
    "session": "The agent's code passes this to session() or guard()",
}


class Inherited(NamedTuple):
    value: Any
    source: str
    words: str

    @property
    def label(self) -> str:
        return LABELS[self.source]

    @property
    def explanation(self) -> str:
        return EXPLANATIONS.get(self.source, "")


class Sources:
    def __init__(self, scope: Scope, values: dict[str, Any]) -> None:
        self._layer = scope.layer
        self._in_force = scope.layers_with(values).resolve()
        # A preset that is chosen here shows through in every field but its own.
        beneath = scope.layers_with({name: values[name] for name in values.keys() & {"preset"}})
        resolved = {name: found for name, found in beneath.resolve().items() if name != "preset"}
        resolved |= {name: found for name, found in scope.layers_with({}).resolve().items() if name == "preset"}
        self._found = {
            path: (value, source)
            for name, (whole, source) in resolved.items()
            for path, value in flatten({name: whole}).items()
        }
        # Tables are merged, so each cell has a source of its own.
        for source in ("project", "code", "session"):
            cells = flatten(getattr(beneath, source))
            self._found |= {path: (value, source) for path, value in cells.items() if len(path) > 1}

    def inherited(self, path: Path) -> Inherited:
        setting = setting_at(path)
        # A tool with no threshold of its own has the agent's.
        general = self._in_force.get(path[-1]) if setting.per_tool and len(path) == 3 else None
        value, source = self._found.get(path, (general[0] if general else setting.default, "default"))
        return Inherited(value, source, describe(setting, value))

    def rows(self, table: str) -> dict[str, str]:
        """The names that other layers give a row, each with its source's label."""
        return {path[1]: LABELS[source] for path, (_, source) in self._found.items() if path[0] == table}

    def overruled(self, name: str) -> str:
        """Why the value that is set here has no effect, if it has none."""
        value, source = self._in_force.get(name, (None, self._layer))
        if source == self._layer:
            return ""
        held = describe(setting_at((name,)), value)
        holder = "project" if source == "project" else "code"
        return f"This has no effect: the {holder} sets {held}, which cannot be loosened."
