"""Deletes what has had its time: text past the retention period, counters and sessions."""

import time
from typing import Any

from django.contrib.sessions.backends.db import SessionStore

from arena import dispatch, erasure
from arena.limits import totals

EVERY_SECONDS = 600

_next_at = 0.0


def tidy() -> bool:
    erasure.erase_expired()
    totals.forget_expired()
    SessionStore.clear_expired()
    return False


keep_house = dispatch.worker("tiltyard.housekeeping", tidy, threads=1)


def wake_if_due(**_: Any) -> None:
    global _next_at
    if time.monotonic() >= _next_at:
        _next_at = time.monotonic() + EVERY_SECONDS
        dispatch.wake(keep_house)
