"""Writes `src/config.generated.ts` from `runguard.config.SETTINGS`."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import inspect

from runguard.config import SETTINGS, Setting
from runguard.reasons import Reason
from runguard.steering import PREFIX
from runguard.values import NAME_CHARS

TARGET = Path(__file__).parent.parent / "src" / "config.generated.ts"
SCALARS = {
    inspect.BoolType: "boolean",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.StrType: "string",
}


def source() -> str:
    lines = [
        "// Generated from the Python schema by `npm run generate`. Do not edit.",
        "",
        'import type { Rules } from "./config.js";',
        "",
        f"export const STEERING_PREFIX = {json.dumps(PREFIX)};",
        f"export const NAME_CHARS = {NAME_CHARS};",
        "",
        "/** Why the breaker tripped. */",
        "export type Reason =",
        "\n".join(f'  | "{reason}"' for reason in Reason) + ";",
        "",
        *_interface("BreakerConfig", SETTINGS),
    ]
    for name, setting in SETTINGS.items():
        if setting.columns:
            lines += _interface(_row_type(name), setting.columns)
    lines += ["export const RULES: Rules = {"]
    lines += (f"  {name}: {json.dumps(rule)}," for name, rule in _rules(SETTINGS).items())
    return "\n".join([*lines, "};", ""])


def _interface(name: str, settings: Mapping[str, Setting]) -> Iterator[str]:
    yield f"export interface {name} {{"
    for field, setting in settings.items():
        unit = f" In {setting.unit}." if setting.unit else ""
        yield "  /**"
        yield from (f"   * {line}" for line in textwrap.wrap(setting.help.replace("*/", "* /") + unit, 110))
        yield f"   * @default {json.dumps(setting.default)}"
        yield "   */"
        kind = f"Record<string, {_row_type(field)}>" if setting.columns else _type(inspect.type_info(setting.type))
        yield f"  {_camel(field)}?: {kind} | undefined;"
    yield from ("}", "")


def _type(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return " | ".join(map(_type, kind.types))
        case inspect.NoneType():
            return "null"
        case inspect.LiteralType():
            return " | ".join(map(json.dumps, kind.values))
        case inspect.ListType():
            return f"readonly {_type(kind.item_type)}[]"
        case inspect.DictType():
            return f"Partial<Record<{_type(kind.key_type)}, {_type(kind.value_type)}>>"
        case inspect.EnumType():
            return kind.cls.__name__
    return SCALARS[type(kind)].replace("integer", "number")


def _rules(settings: Mapping[str, Setting]) -> dict[str, Any]:
    rules = {}
    for name, setting in settings.items():
        rule = {"wire": name, **_rule(setting), "low": setting.low, "high": setting.high}
        rules[_camel(name)] = {key: value for key, value in rule.items() if value is not None}
    return rules


def _rule(setting: Setting) -> dict[str, Any]:
    kind, nullable = inspect.type_info(setting.type), None
    if isinstance(kind, inspect.UnionType):
        kind, nullable = kind.types[0], True
    if setting.columns:
        return {"kind": "table", "columns": _rules(setting.columns)}
    if isinstance(kind, inspect.DictType):
        return {"kind": "choices", "keys": list(Reason), "choices": setting.choices}
    if isinstance(kind, inspect.LiteralType):
        return {"kind": "choice", "choices": setting.choices}
    return {"kind": "list" if isinstance(kind, inspect.ListType) else SCALARS[type(kind)], "nullable": nullable}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def _row_type(table: str) -> str:
    return f"{table.removesuffix('s').capitalize()}Config"


if __name__ == "__main__":
    TARGET.write_text(source())
