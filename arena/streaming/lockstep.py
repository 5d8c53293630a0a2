"""Paces two replies so that a reader cannot tell which model is the faster."""

from collections.abc import Sequence

# The longest that text which has fully arrived is held back for the sake of an even pace.
CATCH_UP_SECONDS = 8


class Lockstep:
    """Both sides show the same number of characters, for as long as both have that many."""

    def __init__(self) -> None:
        self._shown = 0.0
        self._began: float | None = None
        self._last = 0.0
        self._pace: float | None = None

    def advance(self, lengths: Sequence[int], finished: Sequence[bool], now: float) -> int:
        """How many characters each side may show at time `now`, in seconds."""
        if not all(lengths):
            return int(self._shown)
        available = min((n for n, done in zip(lengths, finished, strict=True) if not done), default=max(lengths))
        shorter_ended = any(done and n < available for n, done in zip(lengths, finished, strict=True))
        if self._began is None:
            self._began = now
            # Two replies that are both whole at first sight have no pace to give away.
            allowed: float = available if all(finished) else min(lengths)
        elif shorter_ended:
            # Showing the backlog at once would reveal that the longer reply came from the faster model.
            so_far = max(self._shown, min(lengths)) / max(now - self._began, 1e-3)
            self._pace = max(self._pace or so_far, (available - self._shown) / CATCH_UP_SECONDS)
            allowed = self._shown + self._pace * (now - self._last)
        else:
            allowed = available
        self._shown = max(self._shown, min(allowed, available))
        self._last = now
        return int(self._shown)
