"""Liveness and readiness, and the answer to a request that the database has failed."""

import sys
from collections.abc import Callable

from django.db import Error as DatabaseFault
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from arena.errors import STORAGE_DOWN
from arena.streaming import hub


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """It comes first, since a probe calls by address, over plain HTTP, and has not signed in."""

    def answer_probes(request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") == "/healthz":
            return JsonResponse({"status": "alive"})
        if request.path.rstrip("/") == "/readyz":
            problem = _problem()
            return JsonResponse({"status": problem or "ready"}, status=503 if problem else 200)
        return get_response(request)

    return answer_probes


def _problem() -> str:
    """The broker is left out: voting goes on without it."""
    if hub.is_draining():
        return "stopping"
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseFault:
        return "no database"
    return ""


def server_error(request: HttpRequest) -> HttpResponse:
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": STORAGE_DOWN}, status=503, headers={"Retry-After": "5"})
    # Without the request, the page asks nothing of the database.
    return HttpResponse(
        render_to_string("refused.html", {"message": STORAGE_DOWN}), status=503, headers={"Retry-After": "5"}
    )
