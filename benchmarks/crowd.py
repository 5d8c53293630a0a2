"""Simulated voters on one event loop, light enough to share two cores with the site that they measure."""

import asyncio
import json
import re
import secrets
import time
from dataclasses import dataclass, field

from websockets.asyncio.client import connect

from benchmarks.clocked import stamp

_TOKEN = re.compile(r"\d{6}")


@dataclass
class Tally:
    tokens: int = 0
    battles: int = 0
    queued: int = 0
    refused: list = field(default_factory=list)
    failed: int = 0
    delays: list = field(default_factory=list)  # when it was shown, and how many milliseconds late
    waits: list = field(default_factory=list)  # when a battle's first text came, and how many seconds that took


class Http:
    """One kept-alive connection."""

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def vote(self, token, battle, winner="tie"):
        body = json.dumps({"winner": winner})
        self.writer.write(
            f"POST /api/v1/battles/{battle}/vote/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: tiltyard_voter={token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        await self.reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        return int(head.split()[1])


async def battle(port, tally, *, votes):
    token, battle_id, sides = secrets.token_hex(32), secrets.token_hex(16), ([], [])
    headers = {"Cookie": f"tiltyard_voter={token}"}
    address = f"ws://127.0.0.1:{port}/ws/battles/{battle_id}/"
    began = time.monotonic()
    async with connect(address, additional_headers=headers, open_timeout=60, ping_interval=None, proxy=None) as socket:
        await socket.send(json.dumps({"type": "start", "prompt": f"Tell me something new about {battle_id}."}))
        async for message in socket:
            frame = json.loads(message)
            if frame["type"] == "text":
                if not any(sides):
                    tally.waits.append((time.monotonic(), time.monotonic() - began))
                _note(frame, sides, tally)
            elif frame["type"] == "queue":
                tally.queued += frame["place"] == 0
            elif frame["type"] == "error":
                tally.refused.append(frame["message"])
                await asyncio.sleep(5)
                return
            elif frame["battle"] and (status := frame["battle"]["turns"][-1]["status"]) != "streaming":
                break
    if status == "done" and votes:
        http = await Http().open(port)
        status = (
            "done" if await http.vote(token, battle_id, secrets.choice(["model_a", "model_b"])) == 201 else "no vote"
        )
        http.writer.close()
    tally.battles, tally.failed = tally.battles + 1, tally.failed + (status != "done")


def _note(frame, sides, tally):
    """A pair of tokens is late by the time since the slower side wrote its one."""
    paired, now = min(map(len, sides)), stamp()
    for stamps, update in zip(sides, (frame["a"], frame["b"]), strict=True):
        # A block that closes comes again as HTML.
        for each in map(int, _TOKEN.findall(update.get("html", "") + " " + update.get("text", ""))):
            if not stamps or 0 < (each - stamps[-1]) % 1_000_000 < 500_000:
                stamps.append(each)
                tally.tokens += 1
    for both in zip(sides[0][paired:], sides[1][paired:], strict=False):
        tally.delays.append((time.monotonic(), min((now - each) % 1_000_000 for each in both)))


async def keep_battling(port, tally, wait, *, votes):
    await asyncio.sleep(wait)
    while True:
        await battle(port, tally, votes=votes)
