"""The command line of `runguard replay`."""

import argparse
import json
from typing import Any

from runguard.config import SETTINGS, ConfigError, check
from runguard.config.presets import PRESETS

DESCRIPTION = """\
Run recorded runs through the engine, and say where it would have steered or stopped them.
Reads RunGuard runs, OpenAI and Anthropic message lists and OTLP JSON, as JSON or JSON Lines, gzipped or not."""
EXAMPLES = """\
examples:
  runguard replay logs/*.jsonl
  runguard replay runs.jsonl.gz --preset cautious --set budget_usd=2 --set tools.get_status.polling=true

The exit status is 0 whether or not anything tripped, and 1 if a record could not be read or sent."""


def parse(arguments: list[str]) -> argparse.Namespace:
    """The options, with `config` as the checked fields that they set."""
    parser = argparse.ArgumentParser(
        prog="runguard replay",
        description=DESCRIPTION,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file of runs, or - for standard input")
    parser.add_argument("--preset", metavar="NAME", choices=list(PRESETS), help="one of: %(choices)s")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="set a config field, or a table's entry as in actions.tool_spiral=log; repeatable",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each run")
    parser.add_argument("--send", action="store_true", help="also report to RUNGUARD_URL, with RUNGUARD_API_KEY")
    options = parser.parse_intermixed_args(arguments)
    values: dict[str, Any] = {"preset": options.preset} if options.preset else {}
    try:
        for assignment in options.set:
            _assign(values, assignment)
        options.config = check(values)
    except ConfigError as error:
        parser.error(f"--set {error}")
    return options


def _assign(values: dict[str, Any], assignment: str) -> None:
    path, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise ConfigError(assignment, "expected FIELD=VALUE")
    field, _, key = path.partition(".")
    setting = SETTINGS.get(field)
    value = _value(text, words=setting.choices if setting else ())
    if key and setting and setting.columns:
        row, dot, column = key.rpartition(".")  # a model's name may hold dots
        if not dot and not isinstance(value, dict):
            raise ConfigError(path, f"expected {field}.NAME.FIELD=VALUE")
        values.setdefault(field, {}).setdefault(row or key, {}).update({column: value} if dot else value)
    elif key and setting and isinstance(setting.default, dict):
        values.setdefault(field, {})[key] = value
    elif setting and "list[str]" in str(setting.type) and isinstance(value, str):
        values[path] = [item.strip() for item in value.split(",")]
    else:
        values[path] = value
    check(values)


def _value(text: str, words: tuple[str, ...]) -> Any:
    if text in words:
        return text
    constants = {"true": True, "false": False, "null": None, "none": None}
    for read in constants.__getitem__, int, float:
        try:
            return read(text.lower())
        except (KeyError, ValueError):
            continue
    try:
        return json.loads(text)
    except ValueError:
        return text
