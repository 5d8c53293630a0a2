"""Calls a server through the openai SDK, under our own deadlines and without its retries."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import aiohttp
import httpx2
import openai

from arena.providers.completion import Completion
from arena.providers.errors import Fault, ProviderError, classify, retry_after
from arena.providers.events import Events
from arena.providers.request import Request, Server
from arena.text.cleaning import storable

MODERATION_SECONDS = 5
# A read this large has probably left more behind it.
_BACKLOG_BYTES = 8192

_BROKEN_OFF = {"", "error", "abort", "cancelled", "insufficient_system_resource"}
_SENT_HEADERS = {"host", "accept", "content-length", "content-type", "user-agent"}

# A client is slow to build, and its connections belong to one event loop.
_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[tuple[str, str], openai.AsyncOpenAI]] = WeakKeyDictionary()


async def generate(
    request: Request, completion: Completion, pause: Callable[[], Awaitable[Any]] | None = None
) -> Completion:
    """Stream a reply into `completion`. Raises ProviderError unless the reply is whole.

    `pause` is awaited between reads, since tokens cost less to read a few at a time.
    """
    server = request.server
    end = asyncio.get_running_loop().time() + server.total_timeout
    waiting, events = True, Events()
    try:
        with _explained(server):
            # The SDK's timeout is per read, and keep-alive comments reset it.
            async with asyncio.timeout(min(server.first_token_timeout, server.total_timeout)) as deadline:
                max_chars = request.max_chars
                async with aclosing(await _open_stream(request)) as response:
                    async for piece in response.stream:  # type: ignore[union-attr]
                        for chunk in events.feed(piece):
                            _add(chunk, completion, response)
                            if completion.size > max_chars:
                                completion.finish_reason = "length"
                                return _whole(completion)
                        if waiting and completion.size:
                            waiting = False
                            deadline.reschedule(end)
                        if events.is_done:
                            break
                        if pause and not completion.finish_reason and len(piece) < _BACKLOG_BYTES:
                            await pause()
                    else:
                        for chunk in events.feed(b"\n\n"):
                            _add(chunk, completion, response)
    except TimeoutError:
        late = "No token came" if waiting else "The reply did not end"
        limit = min(server.first_token_timeout, server.total_timeout) if waiting else server.total_timeout
        raise ProviderError(Fault.UNAVAILABLE, f"{late} within {limit:g} s.") from None
    finally:
        completion.close()
    return _whole(completion)


async def list_models(server: Server) -> list[str]:
    with _explained(server):
        listing: Any = await _client(server).get("/models", cast_to=object, options={"timeout": 15})
    try:
        return sorted(storable(entry["id"]) for entry in listing["data"] or [])
    except (KeyError, TypeError):
        raise ProviderError(Fault.UNAVAILABLE, "Its answer is no list of models; check base_url.") from None


async def moderate(server: Server, model: str, texts: list[str]) -> bool:
    """Whether any of the texts is flagged."""
    body = {"input": texts[0] if len(texts) == 1 else texts, **({"model": model} if model else {})}
    try:
        with _explained(server):
            async with asyncio.timeout(min(MODERATION_SECONDS, server.total_timeout)):
                answer: Any = await _client(server).post("/moderations", body=body, cast_to=object)
        flags = [result["flagged"] for result in answer["results"]]
    except (TimeoutError, KeyError, TypeError):
        flags = []
    if not flags or not all(isinstance(flag, bool) for flag in flags):
        raise ProviderError(Fault.UNAVAILABLE, "It gave no moderation result in time.")
    return any(flags)


async def close() -> None:
    """The connections of the running event loop."""
    for client in _clients.pop(asyncio.get_running_loop(), {}).values():
        await client.close()


async def _open_stream(request: Request) -> httpx2.Response:
    return await _client(request.server).post(
        "/chat/completions", body=request.body(), cast_to=httpx2.Response, stream=True
    )


def _add(chunk: object, completion: Completion, response: httpx2.Response) -> None:
    if isinstance(chunk, dict) and (error := chunk.get("error")):
        raise openai.APIError(
            str(error.get("message") if isinstance(error, dict) else error), response.request, body=error
        )
    completion.add(chunk)


def _whole(completion: Completion) -> Completion:
    if completion.finish_reason == "content_filter":
        raise ProviderError(Fault.MODERATED, "Its filter cut the reply off.")
    if completion.finish_reason in _BROKEN_OFF:
        detail = "The stream broke off." if completion.size else "It sent no reply; check base_url."
        raise ProviderError(Fault.UNAVAILABLE, detail)
    if completion.finish_reason == "length" and not completion.text.strip():
        raise ProviderError(Fault.BAD_REQUEST, "The reply reached its limit before any answer. Raise max_tokens.")
    if not completion.text.strip():
        raise ProviderError(Fault.UNAVAILABLE, f"The reply was empty (finish reason: {completion.finish_reason}).")
    return completion


def _client(server: Server) -> openai.AsyncOpenAI:
    key = server.key()
    clients = _clients.setdefault(asyncio.get_running_loop(), {})
    if (server.base_url, key) not in clients:

        async def send_only_our_headers(request: Any) -> None:
            # The SDK adds keys, organisations and headers from OPENAI_* variables to any server's requests.
            for name in set(request.headers) - _SENT_HEADERS:
                del request.headers[name]
            request.headers["accept-encoding"] = "identity"
            request.headers["authorization"] = f"Bearer {key or 'none'}"

        # aiohttp parses in C. The default transport spends twice the time on each token.
        http = openai.DefaultAioHttpClient(follow_redirects=False, event_hooks={"request": [send_only_our_headers]})
        clients[server.base_url, key] = openai.AsyncOpenAI(
            base_url=server.base_url, api_key="none", max_retries=0, timeout=None, http_client=http
        )
    return clients[server.base_url, key]


@contextmanager
def _explained(server: Server) -> Iterator[None]:
    key = server.key()

    def safe(detail: object) -> str:
        # Servers quote the key that they refuse.
        return storable(str(detail).replace(key, "[key]") if key else str(detail))[:500]

    try:
        yield
    except openai.APIStatusError as error:
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        raise ProviderError(
            classify(error.status_code, str(error.body)),
            safe(f"HTTP {error.status_code}: {said}"),
            retry_after(error.response.headers),
        ) from None
    except (openai.APIConnectionError, aiohttp.ClientError, httpx2.TransportError):
        raise ProviderError(Fault.UNAVAILABLE, f"The connection to {server.base_url} failed.") from None
    except openai.APIError as error:
        # An error event inside a stream; OpenRouter puts an HTTP status in its code.
        code = str(error.code)
        fault = classify(int(code) if code.isdecimal() else 500, str(error.body))
        raise ProviderError(fault, safe(error.message)) from None
    except (ValueError, RecursionError):
        raise ProviderError(Fault.UNAVAILABLE, "It sent something other than JSON in UTF-8.") from None
