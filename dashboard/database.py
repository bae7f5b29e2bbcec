"""Transactions, threads and bulk writes for the paths where the ORM's own would be too slow."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from django.db import connection, connections, models, transaction

T = TypeVar("T")

_sqlite_writer = threading.Lock()
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="database")


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite waits for its one writer by ever longer sleeps, so our threads queue on a lock."""
    queue = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writer if queue else nullcontext(), transaction.atomic():
        yield


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Run database work off the event loop, on threads that outlive the request."""
    return await asyncio.get_running_loop().run_in_executor(_threads, _with_connection, function, arguments)


def _with_connection(function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    try:
        return function(*arguments)
    finally:
        # PostgreSQL's goes back to the pool, which replaces stale ones. SQLite's is dear to open, and stays good.
        database = connections["default"]
        if database.vendor != "sqlite" or database.errors_occurred:
            database.close()


def execute_many(sql: str, rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        with connection.cursor() as cursor:
            cursor.executemany(sql, rows)


def insert_each(rows: Sequence[models.Model]) -> None:
    """Like `bulk_create`, in a fraction of the time, but the rows do not learn their keys."""
    if rows:
        fields = [field for field in rows[0]._meta.concrete_fields if not field.primary_key]
        execute_many(insert_statement(type(rows[0]), fields), _values(rows, fields))


def insert_statement(model: type[models.Model], fields: Sequence[models.Field]) -> str:
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})"


def update_each(rows: Sequence[models.Model], names: Iterable[str]) -> None:
    """Like `bulk_update`, whose time grows with the square of the rows."""
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        changes = ", ".join(f'"{field.column}" = %s' for field in fields)
        execute_many(f"UPDATE {meta.db_table} SET {changes} WHERE id = %s", _values(rows, [*fields, meta.pk]))


def _values(rows: Sequence[models.Model], fields: Sequence[models.Field]) -> Iterator[list[Any]]:
    database = connections["default"]
    names = [field.attname for field in fields]
    adapted = [(at, field) for at, field in enumerate(fields) if isinstance(field, models.JSONField | models.DateField)]
    for row in rows:
        values = [getattr(row, name) for name in names]
        for at, field in adapted:
            values[at] = field.get_db_prep_save(values[at], database)
        yield values
