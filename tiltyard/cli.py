"""The `tiltyard` command, which is Django's `manage.py` under another name."""

import io
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class

from arena.errors import Refused


def _run(arguments: list[str]) -> None:
    name = arguments[1] if len(arguments) > 1 else ""
    if name == "leaderboard":
        # It sets Django up only if it needs the database; that would take longer than ranking most files.
        load_command_class("tiltyard", name).run_from_argv(arguments)
        return
    django.setup()
    from tiltyard.operations import database

    if name in database.DJANGO_COMMANDS:
        database.prepare(migrate=name != "migrate")
    execute_from_command_line(arguments)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tiltyard.settings")
    # Our matrices are small, and on a busy machine BLAS's threads spend far longer waiting for each other than working.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A model's name must not crash a command on a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(["tiltyard", *sys.argv[1:]])
    except (Refused, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
