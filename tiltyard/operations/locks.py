"""Locks between processes, which are freed when their holder dies: a file on SQLite, an advisory lock on PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from arena.text.hashing import exact_hash


class Taken(Exception):
    pass


@contextmanager
def held(name: str, *, wait: bool = True) -> Iterator[None]:
    if connection.vendor == "sqlite":
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            taken = FileLock(settings.DATA_DIR / f"{name}.lock").acquire(blocking=wait)
        except Timeout:
            raise Taken from None
        with taken:
            yield
        return
    import psycopg

    # A connection of its own, since a pooled one is handed on to other threads.
    with connection.wrap_database_errors:
        holder = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    with holder:
        function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
        with connection.wrap_database_errors:
            answer = holder.execute(f"SELECT {function}(%s)", [exact_hash(f"tiltyard {name}")]).fetchone()
        if answer == (False,):
            raise Taken
        yield
