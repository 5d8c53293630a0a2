"""Plain SQL, for the few statements that every vote runs. The ORM takes longer to build one than to run it."""

from datetime import datetime
from typing import Any

from django.db import connection


def run(statement: str, *values: Any) -> list[Any]:
    """The rows that it gives, if any."""
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(each) if isinstance(each, datetime) else each for each in values])
        return cursor.fetchall() if cursor.description else []


def locking(table: str) -> str:
    """SQLite needs none, since a transaction there has the whole database to itself."""
    return f" FOR NO KEY UPDATE OF {table}" * connection.features.has_select_for_update
