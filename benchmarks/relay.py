"""The baseline: a bare Channels consumer that relays the SDK's chunks every 50 ms, and does nothing else."""

import asyncio
import sys

import openai
import uvicorn
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings


class Relay(AsyncJsonWebsocketConsumer):
    async def receive_json(self, content):
        pending = [[], []]
        readers = asyncio.gather(*(self.read(pieces) for pieces in pending))
        while not readers.done() or any(pending):
            await asyncio.sleep(0.05)
            if any(pending):
                a, b = ({"text": "".join(pieces)} for pieces in pending)
                pending[0].clear(), pending[1].clear()
                await self.send_json({"type": "text", "a": a, "b": b})
        await readers
        await self.send_json({"type": "battle", "battle": {"turns": [{"status": "done"}]}})

    async def read(self, pieces):
        messages = [{"role": "user", "content": "Hello"}]
        async with await client.chat.completions.create(model=model, messages=messages, stream=True) as stream:
            async for chunk in stream:
                pieces.append(chunk.choices[0].delta.content)


if __name__ == "__main__":
    port, provider, model = sys.argv[1:]
    settings.configure()
    client = openai.AsyncOpenAI(base_url=provider, api_key="none")
    uvicorn.run(Relay.as_asgi(), port=int(port), lifespan="off", log_level="error", ws_per_message_deflate=False)
