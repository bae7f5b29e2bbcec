"""The search index's table, which the ORM cannot describe."""

from typing import Any

CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE history_search USING fts5"
        "(words, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '_'\")",
        # Merging 16 segments at a time, rather than 4, halves how often a word is rewritten.
        "INSERT INTO history_search (history_search, rank) VALUES ('automerge', 16), ('crisismerge', 64)",
    ],
    "postgresql": [
        "CREATE TABLE history_search (key bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX history_search_words ON history_search USING gin (words)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Any, editor: Any) -> None:
    editor.execute("DROP TABLE history_search")
