"""The one clock of all running turns. On each beat every stream is read, and then every frame is made.

Doing like work together, on one timer, takes far less of the processor than letting each turn keep its own time.
"""

import asyncio

FRAME_SECONDS = 0.05
# A busy process sends fewer, larger frames.
BUSY_TURNS, BUSY_FRAME_SECONDS = 50, 0.065

_readers: list[asyncio.Future[None]] = []
_framers: list[asyncio.Future[None]] = []
_turns_at_last_beat = 0


def next_reading() -> asyncio.Future[None]:
    return _wait_in(_readers)


def next_frame() -> asyncio.Future[None]:
    return _wait_in(_framers)


def _wait_in(waiting: list[asyncio.Future[None]]) -> asyncio.Future[None]:
    loop = asyncio.get_running_loop()
    if not (_readers or _framers):
        period = BUSY_FRAME_SECONDS if _turns_at_last_beat > BUSY_TURNS else FRAME_SECONDS
        loop.call_later(period - (loop.time() + 0.002) % period + 0.002, _beat)
    waiting.append(loop.create_future())
    return waiting[-1]


def _beat() -> None:
    global _turns_at_last_beat
    due, _turns_at_last_beat = [*_readers, *_framers], len(_framers)
    _readers.clear()
    _framers.clear()
    for future in due:
        if not future.cancelled():
            future.set_result(None)
