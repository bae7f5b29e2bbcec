"""The config in force, in the form that the rules read."""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from runguard.config.layers import Layers
from runguard.config.presets import PRESETS
from runguard.config.schema import SETTINGS, TOOL_THRESHOLDS, BreakerConfig, Response, ToolFields
from runguard.reasons import Reason

TOOLS_REMEMBERED = 1024


class ToolPolicy(Struct, frozen=True):
    exempt: bool
    polling: bool
    price_usd: float
    config: BreakerConfig
    """The session's config, with this tool's own thresholds."""


class Policy:
    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self.config = BreakerConfig(**{name: value for name, (value, _) in layers.resolve().items()})
        self._tools: dict[str, ToolPolicy] = {}

    @staticmethod
    def of(layers: Layers) -> "Policy":
        """The policy for these layers. Sessions mostly share theirs, so it is built once."""
        return _policy(msgspec.msgpack.encode(layers))

    def tool(self, name: str) -> ToolPolicy:
        policy = self._tools.get(name)
        if policy is None:
            if len(self._tools) >= TOOLS_REMEMBERED:
                self._tools.clear()
            policy = self._tools[name] = self._tool_policy(row_for(name, self.config.tools))
        return policy

    def enforces(self, field: str) -> bool:
        """May a trip on this field act, rather than only be recorded?"""
        if self.config.mode != "enforce":
            return False
        if not self.layers.unconfirmed:
            return True
        chosen, setting = self.layers.code | self.layers.session, SETTINGS[field]
        return (
            "mode" in chosen
            or field in chosen
            or setting.default is None  # off until it is set, so code set it, if only for a sub-agent
            or setting.group in self.config.actions
            or field in PRESETS[self.config.preset]
            or any(field in row for row in self.config.tools.values())
        )

    def response(self, reason: Reason, field: str, value: float) -> Response:
        """What a finding does. The server's `actions` cannot switch off a cap that the session itself passed."""
        response = self.config.actions.get(reason, "escalate")
        limit = self.layers.session.get(field)
        if response in ("steer", "log", "off") and limit is not None and SETTINGS[field].cap and value >= limit:
            chosen = self.layers.code.get("actions", {}) | self.layers.session.get("actions", {})
            response = chosen.get(reason, "escalate")
        return response

    def _tool_policy(self, row: dict[str, Any]) -> ToolPolicy:
        own = {name: value for name, value in row.items() if name in TOOL_THRESHOLDS}
        tool = ToolFields(**{name: value for name, value in row.items() if name not in own})
        config = BreakerConfig(**self.config.given | own) if own else self.config
        return ToolPolicy(tool.exempt, tool.polling, tool.price_usd, config)


def row_for(name: str, table: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """What a table of names and patterns says about a name. The exact name wins, then the longer pattern."""
    row: dict[str, Any] = {}
    for pattern in sorted(table, key=lambda pattern: (len(pattern), pattern)):  # no database keeps the order given
        if fnmatchcase(name, pattern):
            row |= table[pattern]
    return row | table.get(name, {})


@lru_cache(maxsize=256)
def _policy(encoded_layers: bytes) -> Policy:
    return Policy(msgspec.msgpack.decode(encoded_layers, type=Layers))
