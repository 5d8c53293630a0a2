"""Wakes workers: Celery's when there is a broker, otherwise threads of the web process.

A wake-up carries no data and may be lost. The work is in the database, and the sweep finds it.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from queue import SimpleQueue

from celery import Task, current_app, shared_task
from django.conf import settings
from django.db import Error as DatabaseFault
from kombu.exceptions import OperationalError

from arena.background import jobs
from arena.signals import sweeping

log = logging.getLogger(__name__)

# A task ends after this long even if work remains, so that a worker can take another queue.
SHIFT_SECONDS = 20
BROKER_REST_SECONDS = 3

queue_threads: Counter[str] = Counter()
"""For each queue, the most threads that its tasks use in one process. A worker with that many keeps none waiting."""

_serving, _stopping = threading.Event(), threading.Event()
_broker_back_at = 0.0
_woken: SimpleQueue[Task] = SimpleQueue()
_idle_threads = threading.Semaphore(0)


def worker(name: str, step: Callable[[], bool], *, queue: str, threads: int) -> Task:
    """Make a task that repeats `step`, which does one job and says whether it found one."""
    free = threading.Semaphore(threads)
    queue_threads[queue] += threads

    def work() -> None:
        if not free.acquire(blocking=False):
            return
        end, has_more = time.monotonic() + SHIFT_SECONDS, True
        try:
            while has_more and time.monotonic() < end and not _stopping.is_set():
                has_more = step()
        except DatabaseFault as error:
            log.warning("%s waits for the database: %s", name, type(error).__name__)
            return
        except Exception:
            if not _stopping.is_set():  # An exiting interpreter breaks calls off, and their jobs are done again.
                log.exception("%s failed; its job falls due again when the lease ends", name)
            return
        finally:
            free.release()
            jobs.let_go_of_connection()
        if has_more:
            wake(task)

    task = shared_task(name=name, queue=queue)(work)
    return task


def wake(task: Task) -> None:
    """Never raises or waits for the work: a broker fault must not fail a request."""
    global _broker_back_at
    if not settings.REDIS_URL:
        if _serving.is_set():
            _woken.put(task)
            if not _idle_threads.acquire(blocking=False):
                threading.Thread(target=_work_when_woken, name="worker", daemon=True).start()
    elif time.monotonic() > _broker_back_at:
        try:
            task.apply_async(expires=SHIFT_SECONDS, retry=False)
        except OperationalError:
            _broker_back_at = time.monotonic() + BROKER_REST_SECONDS
            log.warning("The broker is unreachable, so work waits for the next sweep.")


def _sweep() -> bool:
    sweeping.send(None)
    return False


sweep = worker("arena.sweep", _sweep, queue="sweep", threads=1)


def start_embedded() -> None:
    """Without a broker, this process does what Celery's beat and workers would."""
    if not settings.REDIS_URL:
        current_app.finalize()
        _serving.set()
        threading.Thread(target=_beat, name="beat", daemon=True).start()


def take_no_more(**_: object) -> None:
    _serving.clear()
    _stopping.set()


def stop_embedded() -> None:
    take_no_more()
    jobs.hand_back_all()


def _work_when_woken() -> None:
    """Threads are kept, and with them their connections. A standard pool would hold up the exit until its calls end."""
    while True:
        _woken.get().run()
        _idle_threads.release()


def _beat() -> None:
    while _serving.is_set():
        wake(sweep)
        time.sleep(settings.SWEEP_SECONDS)
