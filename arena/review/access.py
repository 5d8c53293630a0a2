"""Which datasets a person may review."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from arena.errors import Forbidden
from arena.models import Dataset
from arena.text.translation import gettext

_SESSION_KEY = "review_keys"


def open_to(request: HttpRequest) -> QuerySet[Dataset]:
    datasets = Dataset.objects.exclude(reviewers=Dataset.Reviewers.NOBODY)
    if request.user.is_staff:
        return datasets
    by_link = Q(reviewers=Dataset.Reviewers.LINK, review_key__in=request.session.get(_SESSION_KEY, []))
    return datasets.filter(by_link | Q(reviewers=Dataset.Reviewers.ANYONE))


def check(request: HttpRequest, dataset: Dataset) -> None:
    if not open_to(request).filter(pk=dataset.pk).exists():
        raise Forbidden(
            gettext("{dataset} is not open to you for review. Ask the operator for its link.", dataset=dataset)
        )


def accept_key(request: HttpRequest, dataset: Dataset, key: str) -> None:
    if constant_time_compare(key, dataset.review_key):
        request.session[_SESSION_KEY] = sorted({key, *request.session.get(_SESSION_KEY, [])})
