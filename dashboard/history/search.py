"""Full-text search over sessions: FTS5 on SQLite, a tsvector on PostgreSQL.

The index has one document for each chunk. Its key holds the session's key in the upper half, so a query joins nothing.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from dashboard.database import execute_many, fetch, marks, select, writing
from dashboard.history.chunks import unpack
from dashboard.history.models import Chunk, Session
from dashboard.history.words import words_asked, words_in
from runguard.engine.events import Attempt, Reading
from runguard.values import name_of

MOST_WORDS_ASKED = 24
SESSIONS_SAMPLED, RARE_SHARE = 500, 0.02
FEW_DOCUMENTS = 8000
"""Looking for a word among this many is quicker than gathering all that hold a common one."""
CHUNKS_PER_PASS = 500
BYTES_PER_PASS = 150_000


class Dialect(NamedTuple):
    add: str
    find: str
    """The sessions that hold a word."""
    find_among: str
    """The same, among a few `keys` that lie from `low` to `high`."""
    word: str
    prefix: str

    def narrowed(self, keys: Collection[int]) -> str:
        return self.find_among.format(keys=",".join(map(str, keys)), low=min(keys), high=max(keys))


DIALECTS = {
    "sqlite": Dialect(
        add="INSERT INTO history_search (rowid, words) VALUES (%s, %s)",
        find="SELECT rowid >> 32 FROM history_search WHERE history_search MATCH %s",
        find_among="SELECT rowid >> 32 FROM history_search WHERE history_search MATCH %s "
        "AND rowid >= {low} << 32 AND rowid < {high} + 1 << 32 AND rowid >> 32 IN ({keys})",
        word='"{}"',
        prefix='"{}"*',
    ),
    "postgresql": Dialect(
        add="INSERT INTO history_search (key, words) VALUES (%s, array_to_tsvector(string_to_array(%s, ' ')))",
        find="SELECT key >> 32 FROM history_search WHERE words @@ %s::tsquery",
        # The function behind @@, so that the planner reads these sessions' documents rather than the word's index.
        find_among="SELECT id FROM unnest('{{{keys}}}'::bigint[]) id WHERE (SELECT true FROM history_search "
        "WHERE key >= id << 32 AND key < id + 1 << 32 AND ts_match_vq(words, %s::tsquery) LIMIT 1)",
        word="'{}'",
        prefix="'{}':*",
    ),
}


def matching(sessions: QuerySet[Session], query: str, among: Collection[int] = ()) -> QuerySet[Session]:
    """Those with every word of the query in their id, labels, names or text. `refun*` asks for a word's start.

    `among` narrows it to the keys of a few sessions.
    """
    dialect = DIALECTS[connection.vendor]
    asked: dict[str, None] = {}
    for term in query[:2000].split():
        form = dialect.prefix if term.endswith("*") and len(term) > 3 else dialect.word
        asked |= {form.format(word): None for word in words_asked(term)}
    if not asked:  # no word in it, though an id need not have one
        sessions = sessions.filter(pk__in=among) if among else sessions
        return sessions.filter(external_id=name_of(query.strip())) if query.strip() else sessions
    words = list(asked)[:MOST_WORDS_ASKED]
    if not among and len(words) > 1 and (holders := _holders_of_a_rare_word(words, dialect)) is not None:
        if not holders:
            return sessions.none()
        among = holders
    find = dialect.narrowed(among) if among else dialect.find
    # One subquery: with one for each word, PostgreSQL may run the later ones again for every session.
    return sessions.filter(pk__in=RawSQL(" INTERSECT ".join([find] * len(words)), words))


def _holders_of_a_rare_word(words: list[str], dialect: Dialect) -> set[int] | None:
    """None if no word is rare. The latest sessions tell which might be, since counting a common word is slow."""
    whole = [word for word in words if not word.endswith("*")]  # FTS5 gathers a prefix whole, however it is asked
    latest = list(Session.objects.order_by("-pk").values_list("pk", flat=True)[:SESSIONS_SAMPLED])
    if not whole or not latest:
        return None
    count = f"(SELECT COUNT(*) FROM ({dialect.narrowed(latest)}) found)"
    (counts,) = fetch(f"SELECT {', '.join([count] * len(whole))}", whole)
    fewest, rarest = min(zip(counts, whole, strict=True))
    if fewest > RARE_SHARE * SESSIONS_SAMPLED:
        return None
    found = fetch(f"{dialect.find} LIMIT {FEW_DOCUMENTS}", [rarest])
    return {pk for (pk,) in found} if len(found) < FEW_DOCUMENTS else None


def index_pending() -> None:
    """Index every chunk that is waiting. Ingest leaves this to a task, so that its own transactions stay short."""
    while waiting := _next_waiting():
        documents = {chunk.pk: (_key(chunk), _words(chunk)) for chunk in waiting}
        with writing(sync=False):
            # Meanwhile another pass may have indexed some, or compaction replaced them.
            unclaimed = Chunk.objects.filter(pk__in=list(documents), indexed=False)
            claimed = list(unclaimed.select_for_update(skip_locked=True).values_list("pk", flat=True))
            Chunk.objects.filter(pk__in=claimed).update(indexed=True)
            # FTS5 writes a new segment whenever keys go backwards.
            execute_many(DIALECTS[connection.vendor].add, sorted(documents[pk] for pk in claimed))
        if not claimed:
            return


def remove_chunks(chunks: QuerySet[Chunk]) -> list[Chunk]:
    """Delete chunks, and their words from the index. The caller holds the agents' locks."""
    removed = list(chunks.select_for_update().order_by("session", "first", "count"))
    indexed = sorted((chunk for chunk in removed if chunk.indexed), key=_key)
    if connection.vendor == "sqlite":  # this index keeps no copy of a document, so it must be told the words
        forget = "INSERT INTO history_search (history_search, rowid, words) VALUES ('delete', %s, %s)"
        execute_many(forget, ((_key(chunk), _words(chunk)) for chunk in indexed))
    else:
        execute_many("DELETE FROM history_search WHERE key = ANY(%s)", [[list(map(_key, indexed))]] if indexed else [])
    chunks.delete()
    return removed


def keywords_of(names: Iterable[str], labels: dict[str, str]) -> str:
    return " ".join([*names, *(f"{name}={value}" for name, value in labels.items())])


def _next_waiting() -> list[Chunk]:
    sizes = fetch(
        'SELECT id, length(data) FROM history_chunk WHERE NOT "indexed" ORDER BY id LIMIT %s', [CHUNKS_PER_PASS]
    )
    pks, total = [], 0
    for pk, size in sizes:
        pks.append(pk)
        if (total := total + size) > BYTES_PER_PASS:
            break
    return select(Chunk, f"id IN ({marks(pks)})", pks) if pks else []


def _key(chunk: Chunk) -> int:
    return chunk.session_id << 32 | chunk.pk & 0xFFFFFFFF


def _words(chunk: Chunk) -> str:
    texts: set[str | None] = {chunk.keywords}
    for entry in unpack(chunk):
        texts.update((entry.args, entry.text, entry.verdict.reason.value if entry.verdict else None))
        if isinstance(entry.event, Reading | Attempt):
            texts.update((entry.event.name, entry.event.agent))
    return words_in(" ".join(filter(None, texts)))
