"""Tokens with which a program reads the API as their user."""

import secrets
from collections.abc import Callable
from hashlib import sha256

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse

from arena.errors import Refused
from arena.text.translation import gettext
from tiltyard.models import ApiToken

MAX_TOKENS = 20


def issue(user: User, name: str) -> str:
    if user.api_tokens.count() >= MAX_TOKENS:
        raise Refused(gettext("An account has at most {max_tokens} tokens. Revoke one first.", max_tokens=MAX_TOKENS))
    secret = f"tilt_{secrets.token_urlsafe(32)}"
    user.api_tokens.create(name=name, digest=_digest(secret))
    return secret


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def authenticate(request: HttpRequest) -> HttpResponse:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() in ("bearer", "token") and request.path.startswith(("/api/", "/metrics")):
            token = (
                ApiToken.objects.filter(digest=_digest(secret.strip()), user__is_active=True)
                .select_related("user")
                .first()
            )
            if token is None:
                refusal = {"detail": gettext("That token is wrong, or has been revoked.")}
                return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
            if request.method not in ("GET", "HEAD", "OPTIONS"):
                return JsonResponse({"detail": "A token can only read."}, status=403)
            request.user = token.user
        return get_response(request)

    return authenticate


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
