"""Deletes what has had its time: text past the retention period, counters and sessions."""

import time
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache

from arena import erasure
from arena.background import dispatch
from arena.limits import totals

EVERY_SECONDS = 600

HEARTBEAT, HEARTBEAT_SECONDS = "swept", 10

_next_at: dict[str, float] = {}


def tidy() -> bool:
    erasure.erase_expired()
    totals.forget_expired()
    SessionStore.clear_expired()
    return False


keep_house = dispatch.worker("tiltyard.housekeeping", tidy, queue="backfill", threads=1)


def wake_if_due(**_: Any) -> None:
    if _is_time_for("heartbeat", HEARTBEAT_SECONDS):
        cache.set(HEARTBEAT, time.time(), None)
    if _is_time_for("tidying", EVERY_SECONDS):
        dispatch.wake(keep_house)


def seconds_since_sweep() -> float:
    return time.time() - cache.get(HEARTBEAT, 0)


def _is_time_for(chore: str, seconds: float) -> bool:
    if is_due := time.monotonic() >= _next_at.get(chore, 0):
        _next_at[chore] = time.monotonic() + seconds
    return is_due
