"""What pages and API routes of every app share: refusals as responses, and the chosen dataset."""

import difflib
import math
from collections.abc import Collection, Iterable
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework import serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from arena import voters
from arena.errors import Conflict, Forbidden, NotFound, Refused, TooMany, Unavailable
from arena.models import LIVE, Dataset


def status_of(refusal: Refused) -> int:
    statuses = {Forbidden: 403, NotFound: 404, Conflict: 409, TooMany: 429, Unavailable: 503}
    return next((status for kind, status in statuses.items() if isinstance(refusal, kind)), 400)


def api_exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # DRF imports this module while it loads its views.

    if isinstance(error, Refused):
        wait = {"Retry-After": str(math.ceil(error.retry_after))} if isinstance(error, TooMany) else None
        return Response({"detail": str(error)}, status=status_of(error), headers=wait)
    if isinstance(error, RecursionError | RequestDataTooBig):
        limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes"
        return Response({"detail": f"The body is nested too deeply, or is over {limit}."}, status=400)
    return exception_handler(error, context)


class IgnoreAccept(DefaultContentNegotiation):
    """Each route has one form, so a request for text/csv from the export is no reason to refuse."""

    def filter_renderers(self, renderers: Any, format: str) -> Any:
        if matching := [each for each in renderers if each.format == format]:
            return matching
        raise Refused("format is no parameter here. An export takes filetype.")

    def get_accept_list(self, request: Request) -> list[str]:
        return [*super().get_accept_list(request), "*/*"]


class RefusalMiddleware(MiddlewareMixin):
    async_capable = False

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refused):
            return None
        return render(request, "refused.html", {"message": str(error)}, status=status_of(error))


class AlreadySignedIn(BaseAuthentication):
    """The user whom the middleware found. There is no CSRF token to check, since `SameOrigin` does that job."""

    def authenticate(self, request: Request) -> tuple[Any, None]:
        return request._request.user, None


class SameOrigin(BasePermission):
    """Keeps other sites from acting with a voter's cookie, while scripts need no token."""

    message = "Requests from other sites are refused."

    def has_permission(self, request: Request, view: Any) -> bool:
        origin = request.headers.get("Origin")
        return request.method in SAFE_METHODS or voters.same_origin(origin, request.get_host())


class ErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()


class Query(serializers.Serializer[Any]):
    """The base of every set of query parameters. Pages, routes and commands validate with the same ones."""

    @classmethod
    def read(cls, given: Any) -> dict[str, Any]:
        query = cls(data={name: value for name, value in given.items() if value not in (None, "")})
        if not query.is_valid():
            name, problems = next(iter(query.errors.items()))
            raise Refused(f"{name}: {problems[0]}")
        return dict(query.validated_data)


def refuse_misspelt(given: Iterable[str], known: Collection[str]) -> None:
    """Ignoring one would return other figures than were asked for, without a word."""
    for name in (name for name in given if name not in known):
        for meant in difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.85):
            raise Refused(f"There is no parameter {name}. Did you mean {meant}?")


class DatasetQuery(Query):
    dataset = serializers.CharField(default=LIVE)

    def validate_dataset(self, name: str) -> Dataset:
        return Dataset.named(name)
