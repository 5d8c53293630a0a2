"""The options of a trust report and of the disagreements, the same for pages, the API and the command."""

from typing import Any

from django.http import HttpRequest
from rest_framework import serializers

from arena.errors import Forbidden, NotFound
from arena.http import DatasetQuery
from arena.masking import mask
from arena.models import Flag
from judges import reasons, versions
from ratings import reports

DISAGREEMENTS_PER_PAGE = 10


class AgreementQuery(DatasetQuery):
    turn = serializers.IntegerField(required=False, min_value=1, max_value=30_000)
    voters = serializers.CharField(required=False, max_length=200, help_text="A glob, such as `expert_*`.")


class DisagreementQuery(DatasetQuery):
    judge = serializers.CharField()
    ties = serializers.BooleanField(default=False, help_text="Also those in which either ruled a tie.")
    before = serializers.IntegerField(
        required=False, min_value=0, max_value=2**62, help_text="From the last page."
    )


def latest_agreement(query: dict[str, Any]) -> reports.Latest:
    options = {name: value for name, value in query.items() if name != "dataset"}
    return reports.latest("agreement", query["dataset"], options)


def page_of_disagreements(request: HttpRequest, query: dict[str, Any]) -> dict[str, Any]:
    dataset = query["dataset"]
    if not dataset.is_readable_by(request.user):
        raise Forbidden(
            "Disagreements show conversations, and this dataset is not published. Sign in as staff at /admin/."
        )
    version = versions.with_verdicts(dataset).get(query["judge"])
    if version is None:
        raise NotFound(f"{query['judge']!r} has no verdicts in {dataset}.")
    votes = reasons.disagreements(dataset, version, opposite=not query["ties"]).filter(
        pk__lt=query.get("before", 2**62)
    )
    if not request.user.is_staff:
        votes = votes.exclude(battle__in=Flag.battles())
    found = list(votes[: DISAGREEMENTS_PER_PAGE + 1])
    shown = found[:DISAGREEMENTS_PER_PAGE]
    return {
        "results": [
            reasons.disagreement(vote, version, str if request.user.is_staff else mask) for vote in shown
        ],
        "before": shown[-1].pk if found != shown else None,
    }
