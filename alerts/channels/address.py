"""Where a channel sends, and the secrets that let it."""

import re
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct

SHORTEST_SECRET = 6
LONGEST_PART = 2000
ERROR_CHARS = 300


class Address(Struct, kw_only=True, omit_defaults=True, frozen=True):
    url: str = ""
    routing_key: str = ""
    region: str = ""
    token: str = ""
    conversation: str = ""
    signing_secret: str = ""

    def __repr__(self) -> str:
        return "Address(...)"

    def redact(self, text: str) -> str:
        """The text, short and without this address's secrets: libraries and servers both quote URLs in errors."""
        url = urlsplit(self.url)
        parts = {url.path, url.query, *re.split("[/&=]", f"{url.path}/{url.query}")}
        spellings = {*parts, *map(unquote, parts), *map(quote, parts)}
        secrets = {part for part in spellings if len(part) >= SHORTEST_SECRET}
        secrets |= {self.url, self.routing_key, self.token, self.signing_secret}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "[hidden]")
        return " ".join(text.replace("\0", "").split())[:ERROR_CHARS]


class BadAddress(ValueError):
    """Its text never quotes the value."""

    def __init__(self, field: str, text: str) -> None:
        super().__init__(text)
        self.field = field
