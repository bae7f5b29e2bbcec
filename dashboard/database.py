"""Transactions, threads and bulk writes for the paths where the ORM's own would be too slow."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from django.db import connection, connections, models, transaction
from django.db.models.base import ModelState

from dashboard.turns import Turns

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)

ROWS_PER_INSERT = 500

_sqlite_writer = Turns()
_threads = ThreadPoolExecutor(max_workers=8, thread_name_prefix="database")


@contextmanager
def writing(*, sync: bool = True, urgent: bool = False) -> Iterator[None]:
    """A transaction. On SQLite, this process's threads queue for it.

    Without `sync`, SQLite does not wait for the disk: the commit survives a kill, but a power cut may undo it.
    An `urgent` one, which an agent waits for, goes ahead of the queue.
    """
    database = connections["default"]
    outermost = database.vendor == "sqlite" and not database.in_atomic_block
    with ExitStack() as stack:
        if outermost and not sync:
            database.ensure_connection()
            database.connection.execute("PRAGMA synchronous=NORMAL")
            stack.callback(lambda: database.connection and database.connection.execute("PRAGMA synchronous=FULL"))
        if outermost:
            stack.enter_context(_sqlite_writer.take(urgent))
        with transaction.atomic():
            if outermost:
                transaction.on_commit(stack.close)  # before the other hooks, which may be slow, or write
            yield
            database.validate_no_broken_transaction()  # or it would be rolled back without a word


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


def marks(values: Sized) -> str:
    """Placeholders for `IN (...)` or `VALUES (...)`."""
    return ", ".join(["%s"] * len(values)) or "NULL"


def fetch(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    database = connections["default"]
    if _may_go_direct(database):
        with database.wrap_database_errors:
            return database.connection.execute(sql.replace("%s", "?"), parameters).fetchall()
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def select(model: type[M], where: str, parameters: Sequence[Any], *, lock: bool = False) -> list[M]:
    """Like `filter`, which takes ten times longer to build a small query than the database takes to run it."""
    database = connections["default"]
    sql, names, converters = _reading(model)
    locking = " ORDER BY id FOR NO KEY UPDATE" if lock and database.features.has_select_for_update else ""
    found = []
    for row in map(list, fetch(f"{sql} WHERE {where}{locking}", parameters)):
        for at, column, convert in converters:
            row[at] = convert(row[at], column, database)
        found.append(_restored(model, zip(names, row, strict=True)))
    return found


def execute_many(sql: str, rows: Iterable[Sequence[Any]]) -> None:
    if not (rows := list(rows)):
        return
    database = connections["default"]
    if _may_go_direct(database):
        with database.wrap_database_errors:
            database.connection.executemany(sql.replace("%s", "?"), rows)
    else:
        with database.cursor() as cursor:
            cursor.executemany(sql, rows)


def insert_each(rows: Sequence[models.Model], on_conflict: str = "") -> None:
    """Like `bulk_create`, in a fraction of the time, but the rows do not learn their keys."""
    if rows:
        fields = tuple(field for field in rows[0]._meta.concrete_fields if not field.primary_key)
        execute_many(f"{insert_statement(type(rows[0]), fields)} {on_conflict}", _values(rows, fields))


def insert_keyed(rows: Sequence[models.Model]) -> None:
    """Like `insert_each`, where the rows must learn their keys."""
    for at in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[at : at + ROWS_PER_INSERT]
        fields = tuple(field for field in some[0]._meta.concrete_fields if not field.primary_key)
        sql = insert_statement(type(some[0]), fields) + f", ({marks(fields)})" * (len(some) - 1)
        keys = fetch(f"{sql} RETURNING id", list(chain.from_iterable(_values(some, fields))))
        for row, (key,) in zip(some, sorted(keys), strict=True):
            row.pk = key
            _mark_stored(row)


def insert_statement(model: type[models.Model], fields: Sequence[models.Field]) -> str:
    return f"INSERT INTO {model._meta.db_table} ({_columns(fields)}) VALUES ({marks(fields)})"


def update_each(rows: Sequence[models.Model], names: Iterable[str]) -> None:
    """Like `bulk_update`, whose time grows with the square of the rows."""
    if rows:
        meta = rows[0]._meta
        fields = [field for field in meta.concrete_fields if field.name in names]
        changes = ", ".join(f'"{field.column}" = %s' for field in fields)
        execute_many(f"UPDATE {meta.db_table} SET {changes} WHERE id = %s", _values(rows, [*fields, meta.pk]))


def _may_go_direct(database: Any) -> bool:
    """Django's cursor takes longer than a small statement. It is needed to connect, to log, and to refuse a broken
    transaction.
    """
    sound = database.in_atomic_block and not database.needs_rollback
    return database.vendor == "sqlite" and sound and not database.queries_logged


def _restored(model: type[M], values: Iterable[tuple[str, Any]]) -> M:
    """As unpickling makes one, in a quarter of the constructor's time."""
    row = model.__new__(model)
    vars(row).update(values, _state=ModelState())
    _mark_stored(row)
    return row


def _mark_stored(row: models.Model) -> None:
    row._state.adding, row._state.db = False, "default"


def _columns(fields: Sequence[models.Field]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


@cache
def _reading(model: Any) -> tuple[str, list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    fields = model._meta.concrete_fields
    converters = [
        (at, field.cached_col, convert)
        for at, field in enumerate(fields)
        for convert in connection.ops.get_db_converters(field.cached_col) + field.get_db_converters(connection)
    ]
    return f"SELECT {_columns(fields)} FROM {model._meta.db_table}", [field.attname for field in fields], converters


def _values(rows: Sequence[models.Model], fields: Sequence[models.Field]) -> Iterator[list[Any]]:
    adapt = connections["default"].ops
    names = [field.attname for field in fields]
    times = [at for at, field in enumerate(fields) if isinstance(field, models.DateTimeField)]
    documents = [at for at, field in enumerate(fields) if isinstance(field, models.JSONField)]
    for row in rows:
        values = [getattr(row, name) for name in names]
        for at in times:
            values[at] = adapt.adapt_datetimefield_value(values[at])
        for at in documents:
            values[at] = adapt.adapt_json_value(values[at], None)
        yield values
