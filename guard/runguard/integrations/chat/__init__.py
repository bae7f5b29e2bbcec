"""Guards a bare chat client, whose tool calls and results are read from the messages that it sends."""

from runguard.integrations.chat.dialects import ANTHROPIC, CHAT, RESPONSES, Dialect
from runguard.integrations.chat.exchange import Exchange

__all__ = ["ANTHROPIC", "CHAT", "RESPONSES", "Dialect", "Exchange"]
