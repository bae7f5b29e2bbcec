"""Shows where a search's words stand in a session's text. The index knows only which sessions hold them."""

import string
from collections.abc import Iterable

from django.utils.html import format_html

from dashboard.history.chunks import unpack
from dashboard.history.models import Chunk, Session
from runguard.journal import Entry

PUNCTUATION = string.punctuation + "“”‘’"
CHARS_BEFORE, CHARS_AFTER = 40, 160
ENTRIES_READ = 400
"""Of each session in a list, so that a page of long ones stays quick."""


class Words:
    def __init__(self, query: str) -> None:
        # The index ignores punctuation, so "refund?" finds sessions that hold "refund".
        terms = (term.strip(PUNCTUATION).lower() for term in query.split())
        self._terms = sorted(filter(None, terms), key=len, reverse=True)[:8]

    def __bool__(self) -> bool:
        return bool(self._terms)

    def excerpt(self, entry: Entry) -> str:
        """HTML: the longest word that the entry holds, marked, among its neighbours. Empty if it holds none."""
        text = f"{getattr(entry.event, 'name', '')} {entry.args or ''} {entry.text or ''}"
        lowered = text.replace("İ", "I").lower()  # the one letter that is longer in lower case
        for term in self._terms:
            if term in lowered:
                start = lowered.index(term)
                end = start + len(term)
                before = text[:start] if start <= CHARS_BEFORE else f"…{text[start - CHARS_BEFORE : start]}"
                return format_html("{}<mark>{}</mark>{}", before, text[start:end], text[end : end + CHARS_AFTER])
        return ""

    def first_excerpts(self, sessions: Iterable[Session]) -> dict[int, str]:
        """By the session's key."""
        found: dict[int, str] = {}
        chunks = Chunk.objects.filter(session__in=sessions, first__lt=ENTRIES_READ).order_by("session", "first")
        for chunk in chunks if self else ():
            if not found.get(chunk.session_id):
                steps = (entry for entry in unpack(chunk) if entry.args or entry.text)
                found[chunk.session_id] = next(filter(None, map(self.excerpt, steps)), "")
        return found
