"""Writes the config reference: `python -m runguard.config.reference > docs/configuration.md`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from runguard.config.presets import PRESETS
from runguard.config.schema import SETTINGS
from runguard.config.setting import Setting
from runguard.reasons import Reason

INTRODUCTION = """\
# Configuration

<!-- Generated: python -m runguard.config.reference > docs/configuration.md -->

Every field can be passed to `install`, `guard` or `session`, set in the dashboard, or given to `runguard replay --set`.
TypeScript has the same fields in camelCase.

Later layers win: the defaults, the project's defaults, the preset, your code, the agent's dashboard overrides.
There are two exceptions. A cap passed to one `session()` or `guard()` can only be tightened, and `capture="none"`
holds whichever layer sets it. Tables (`actions`, `tools`, `prices`) merge row by row. An SDK ignores fields that it
is too old to know, and the agent's page says so.
"""
HEADINGS = {"general": "General", "circuit": "Circuit"}


def reference() -> str:
    lines = [INTRODUCTION]
    for group in *HEADINGS, *Reason:
        settings = {name: setting for name, setting in SETTINGS.items() if setting.group == group}
        if settings:
            summary = f"\n{group.summary}\n" if isinstance(group, Reason) else ""
            lines += [f"## {HEADINGS.get(group, f'`{group}`')}\n{summary}", *_table(settings), ""]
    for name, setting in SETTINGS.items():
        if setting.columns:
            own = {column: each for column, each in setting.columns.items() if column not in SETTINGS}
            lines += [f"## A row of `{name}`\n", *_table(own), ""]
            if shared := [f"`{column}`" for column in setting.columns if column in SETTINGS]:
                lines += [f"A row may also set {', '.join(shared)}.\n"]
    lines += ["## Presets\n", "| Preset | Sets |", "|---|---|"]
    for preset, values in PRESETS.items():
        changes = ", ".join(f"`{name}` {json.dumps(value)}" for name, value in values.items())
        lines.append(f"| `{preset}` | {changes or 'the defaults'} |")
    return "\n".join(lines) + "\n"


def _table(settings: Mapping[str, Setting]) -> Iterator[str]:
    yield "| Field | Default | Values | Meaning |"
    yield "|---|---|---|---|"
    for name, setting in settings.items():
        note = "" if setting.backtestable else " Not backtestable."
        yield f"| `{name}` | {_shown(setting.default)} | {_values(setting)} | {setting.help}{note} |"


def _shown(value: Any) -> str:
    return "not set" if value is None or value == {} else f"`{json.dumps(value)}`"


def _values(setting: Setting) -> str:
    if setting.choices:
        return ", ".join(f"`{choice}`" for choice in setting.choices)
    if setting.low is None or setting.high is None:
        return "a table" if setting.columns else "true, false" if setting.type is bool else "a list"
    upper = f" to {setting.high:,}" if setting.high < 10**6 else " or more"
    return f"{setting.low:,}{upper} {setting.unit}".strip()


if __name__ == "__main__":
    print(reference(), end="")
