"""Refuses oversized requests at once. Under ASGI, Django would first copy a whole body to disk."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.urls import reverse

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_bodies(application: Application) -> Application:
    upload_path, prompts_path = reverse("upload"), reverse("prompts")

    async def limited(scope: Any, receive: Any, send: Any) -> None:
        limit = (
            settings.MAX_UPLOAD_BYTES
            if scope["path"] in (upload_path, prompts_path)
            else settings.MAX_FRAME_BYTES
        )
        declared = dict(scope["headers"]).get(b"content-length", b"0")
        received = 0

        async def refuse() -> None:
            advice = " Use `tiltyard import_votes` for a larger file." * (scope["path"] == upload_path)
            body = json.dumps({"detail": f"The request is over the limit of {limit:,} bytes.{advice}"})
            await send(
                {
                    "type": "http.response.start",
                    "status": 413,
                    "headers": [(b"content-type", b"application/json")],
                }
            )
            await send({"type": "http.response.body", "body": body.encode()})

        async def counted() -> Any:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
            await refuse()
            return {"type": "http.disconnect"}

        await (refuse() if int(declared) > limit else application(scope, counted, send))

    return limited
