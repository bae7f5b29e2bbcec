"""How two versions of a layer differ."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dashboard.tuning.editor.texts import describe
from dashboard.tuning.paths import Path, flatten, nest, place_of, setting_at
from runguard.config.layers import understood


@dataclass
class Change:
    path: Path
    place: str
    title: str
    before: str
    after: str
    backtestable: bool


def changes_between(
    before: Mapping[str, Any], after: Mapping[str, Any], unset: Callable[[Path], str] = lambda path: "not set"
) -> list[Change]:
    """In words. `unset` gives those for a value that one side leaves to the other layers."""
    old, new = flatten(understood(dict(before))), flatten(understood(dict(after)))
    found = []
    for path in old | new:
        if old.get(path, ...) != new.get(path, ...):
            setting = setting_at(path)
            was, now = (describe(setting, side[path]) if path in side else unset(path) for side in (old, new))
            found.append(Change(path, place_of(path), setting.title, was, now, setting.backtestable))
    return found


def rebased(edited: Mapping[str, Any], base: Mapping[str, Any], onto: Mapping[str, Any]) -> dict[str, Any]:
    """`onto`, with the changes that turned `base` into `edited`."""
    mine, old = flatten(edited), flatten(base)
    kept = {path: value for path, value in flatten(onto).items() if path in mine or path not in old}
    return nest(kept | {path: value for path, value in mine.items() if old.get(path, ...) != value})
