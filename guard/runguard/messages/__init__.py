"""Reads conversations and usage in the shapes that model APIs give them, as dicts or as the clients' own objects."""

from runguard.messages.reading import Message, ToolCall, read_messages, read_reply
from runguard.messages.transcript import latest_steps, steps_of
from runguard.messages.usage import Tokens, tokens_of

__all__ = ["Message", "Tokens", "ToolCall", "latest_steps", "read_messages", "read_reply", "steps_of", "tokens_of"]
