"""Liveness and readiness."""

from collections.abc import Callable

from django.db import Error as DatabaseFault
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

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
