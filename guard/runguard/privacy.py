"""Clips and scrubs text before it leaves the process, and again before it is stored."""

import re
from collections.abc import Callable

from runguard.journal import Entry
from runguard.values import storable

HIDDEN = "[scrubbed]"
LONGEST_SECRET = 200

_NAMES = "password|passwd|passphrase|secret|token|(?:api|access|private)[_-]?key|authorization|cookie|credentials?"
_NAME_HINTS = ("pass", "secret", "token", "key", "authorization", "cookie", "credential")
# Cursors end in "token" too, and are what tells one page from the next.
_NAME = rf"(?<!page)(?<!page_)(?<!next)(?<!next_)(?:{_NAMES})(?:[_-]?key)?"
_IS = r"""\\?["']?[ \t]*[:=][ \t]*"""
# Quoted within JSON within JSON, double-quoted, single-quoted, or bare.
_VALUE = r"""(\\").*?(?:\\"|$)|(")(?:[^"\\]|\\.)*"?|(')[^']*'?|(?:(?:bearer|basic) )?[^\s,;&"'\\{}]+"""

# Each pattern runs only where one of its lower-case hints occurs: the test is far cheaper than the search.
_PATTERNS: list[tuple[tuple[str, ...], str, str]] = [
    (("private key",), r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)", HIDDEN),
    (("cookie: ",), r"""(?i)(cookie: )[^\n"'\\]+""", rf"\1{HIDDEN}"),
    (_NAME_HINTS, rf"""(?i)({_NAME}s?{_IS}\[)\s*(\\?["'])[^\]]*+(?<!\[scrubbed)""", rf"\1\2{HIDDEN}\2"),
    (_NAME_HINTS, rf"(?i)({_NAME}{_IS})(?![\[\s])(?:{_VALUE})", rf"\1\2\3\4{HIDDEN}\2\3\4"),
    (("bearer ",), r"(?ai)\b(bearer )[\w.~+/=-]{16,}", rf"\1{HIDDEN}"),
    (("://",), r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}@", rf"\1{HIDDEN}@"),
    (("sk-", "k_live_", "k_test_"), r"(?a)(?:\b|(?<=\\n))(?:sk-|[sr]k_(?:live|test)_)[\w-]{16,}", HIDDEN),
    (("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}", HIDDEN),
    (("aiza",), r"AIza[\w-]{30,}", HIDDEN),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(?:gh[pousr]|github_pat)_\w{20,}", HIDDEN),
    (("xox",), r"xox[abeprs]-[\w-]{10,}", HIDDEN),
    (("hooks.slack.com",), r"(hooks\.slack\.com/)[\w/]+", rf"\1{HIDDEN}"),
    (("eyj",), r"(?a)(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", HIDDEN),
    (("rgk_", "rgt_"), r"rg[kt]_[\w-]{20,}", HIDDEN),
]

Scrubber = Callable[[str], str]


def clip(text: str, chars: int) -> str:
    """The text's start. A word that the cut splits is dropped, since half a secret escapes the scrubber."""
    if len(text) <= chars:
        return text
    end = chars - 1
    floor = max(end - LONGEST_SECRET, 0)
    cut = max(text.rfind(mark, floor, end) for mark in ' \n",')
    return text[: cut + 1 if cut >= 0 else end] + "…"


def scrub(text: str) -> str:
    """The text, storable, without what looks like a secret by its name or its shape."""
    text = storable(text)
    lowered = text.lower()
    for hints, pattern, replacement in _PATTERNS:
        for hint in hints:
            if hint in lowered:
                text = re.sub(pattern, replacement, text)
                break
    return text


def scrub_entry(entry: Entry, scrubber: Scrubber = scrub) -> None:
    if entry.args:
        entry.args = scrubber(entry.args)
    if entry.text:
        entry.text = scrubber(entry.text)
    if entry.steering:
        entry.steering = scrubber(entry.steering)
