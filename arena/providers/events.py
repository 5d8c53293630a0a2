"""Reads server-sent events. The SDK's own reader doubles the cost of a token."""

import json
from collections.abc import Iterator

from arena.providers.errors import Fault, ProviderError

MAX_EVENT_BYTES = 4 * 2**20


class Events:
    def __init__(self) -> None:
        self.is_done = False
        self._rest = b""
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> Iterator[object]:
        """The JSON of each event that this completes. Raises ValueError for anything else."""
        *lines, self._rest = (self._rest + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and not line.strip():
                data, self._data = b"\n".join(self._data).strip(), []
                self.is_done |= data.startswith(b"[DONE]")
                if data and not self.is_done:
                    yield json.loads(data.decode())
        if len(self._rest) + sum(map(len, self._data)) > MAX_EVENT_BYTES:
            raise ProviderError(Fault.UNAVAILABLE, "It sent an event without an end.")
