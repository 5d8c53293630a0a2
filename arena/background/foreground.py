"""Works through jobs in this process, for a command that waits for them. A running site shares the work."""

import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from arena.background import jobs

MAX_THREADS = 128
# Jobs that have failed for about half a minute. The site's workers go on trying, but a command stops waiting.
ATTEMPTS_WAITED_FOR = 5
KEEPS_FAILING = Q(lease="", attempts__gte=ATTEMPTS_WAITED_FOR)


def work_through(
    wanted: Callable[[], QuerySet[Any]], step: Callable[[], bool], threads: int, progress: Callable[[int, int], None]
) -> None:
    """Repeat `step` until none of the `wanted` jobs is pending. It does one job and says whether it found one."""
    total, at_first = 0, wanted().filter(due_at__isnull=False)
    crashes: list[Exception] = []
    working: list[threading.Thread] = []

    def work() -> None:
        try:
            while step():
                pass
        except Exception as error:
            crashes.append(error)
        finally:
            connection.close()

    try:
        while (left := (owed := wanted().filter(due_at__isnull=False)).count()) and not crashes:
            total = max(total, left)
            progress(total - left, total)
            working = [thread for thread in working if thread.is_alive()]
            room = min(threads, MAX_THREADS) - len(working)
            for _ in range(owed.filter(due_at__lte=timezone.now())[:room].count()):
                working.append(threading.Thread(target=work, daemon=True))
                working[-1].start()
            jobs.let_go_of_connection()
            time.sleep(0.2)
        if crashes:
            raise crashes[0]
        for thread in working:
            thread.join()
        progress(total - at_first.count(), total)
    finally:
        jobs.hand_back_all()
