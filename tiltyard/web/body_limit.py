"""Refuses oversized requests at once. Under ASGI, Django would first copy a whole body to disk."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.http import parse_cookie
from django.urls import reverse

from arena import access
from arena.streaming.store import off_loop

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_bodies(application: Application) -> Application:
    upload_path, prompts_path = reverse("upload"), reverse("prompts")

    async def limited(scope: Any, receive: Any, send: Any) -> None:
        is_upload = scope["method"] == "POST" and scope["path"] in (upload_path, prompts_path)
        is_allowed = is_upload and await off_loop(_may_upload, scope)
        limit = settings.MAX_UPLOAD_BYTES if is_allowed else settings.MAX_FRAME_BYTES
        declared = dict(scope["headers"]).get(b"content-length", b"0")
        received = 0

        async def refuse() -> None:
            advice = (" Use a command for a larger file." if is_allowed else " Sign in as an admin.") * is_upload
            body = json.dumps({"detail": f"The request is over the limit of {limit:,} bytes.{advice}"})
            await send(
                {"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]}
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


def _may_upload(scope: Any) -> bool:
    user, _ = access.sign_in_of(parse_cookie(dict(scope["headers"]).get(b"cookie", b"").decode("latin-1")))
    return user.has_perm("arena.add_dataset")
