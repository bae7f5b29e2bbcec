"""Makes an agent's text harmless, and short enough for a field."""

import re
from collections.abc import Callable

ELLIPSIS = "…"

# Control characters, lone surrogates, and the marks that hide text or reverse it.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MENTION = re.compile(r"(?<![^\W_])@")
# Google Chat has no escape for the brackets that make mentions and links, so look-alikes stand in.
_LOOK_ALIKES = str.maketrans("<>", "‹›")


def disarm(text: str) -> str:
    """The text with nothing that a service would read as a mention or a link."""
    text = _MENTION.sub("＠", _UNSEEN.sub("", text).translate(_LOOK_ALIKES))
    return text.replace("://", "[:]//").replace("](", "] (")


def fit(text: str, limit: int, escape: Callable[[str], str] = str) -> str:
    """The text disarmed and escaped, never blank, in at most `limit` UTF-8 bytes.

    Services count characters, UTF-16 units or bytes. Bytes are the most of the three.
    """
    text = disarm(text[: limit + 1]).strip() or "-"
    if len((whole := escape(text)).encode()) <= limit:
        return whole
    room = limit - len(ELLIPSIS.encode())
    kept = []
    for piece in map(escape, text):
        room -= len(piece.encode())
        if room < 0:
            break
        kept.append(piece)
    return "".join(kept) + ELLIPSIS


def one_line(text: str) -> str:
    return " ".join(text.split())
