"""Datasets and votes in the admin. Votes are excluded, never edited or deleted."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.functional import cached_property

from arena.exclusions import ledger
from arena.models import Dataset, Exclusion, Vote
from arena.text.translation import gettext

LISTED_ROWS = 10_000


class NoAddOrDelete(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class _FirstPages(Paginator):
    """Counting millions of rows takes seconds, so a list ends here. A filter reaches the rest."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by()[:LISTED_ROWS].count()  # type: ignore[attr-defined]


class Records(NoAddOrDelete):
    """A list that can be long, and whose rows change only through its actions."""

    related: list[str] = []
    list_display_links = None
    show_full_result_count = False
    paginator = _FirstPages
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related(*self.related)

    def get_list_select_related(self, request: HttpRequest) -> tuple[()]:
        return ()

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [field.name for field in self.opts.fields]


@admin.register(Dataset)
class DatasetAdmin(NoAddOrDelete):
    list_display = ["name", "published", "reviewers"]
    readonly_fields = ["name"]


@admin.register(Vote)
class VoteAdmin(Records):
    actions = ["exclude_votes", "restore_votes"]
    list_display = ["id", "dataset", "models", "winner", "voter", "excluded", "comment"]
    list_filter = ["dataset"]
    related = ["dataset", "voter", "battle__model_a", "battle__model_b", "exclusions"]

    def models(self, vote: Vote) -> str:
        return f"{vote.battle.model_a} against {vote.battle.model_b}"

    def excluded(self, vote: Vote) -> str:
        return "; ".join(each.get_reason_display() for each in vote.exclusions.all() if not each.lifted)

    @admin.action(description=gettext("Exclude from the statistics"), permissions=["change"])
    def exclude_votes(self, request: HttpRequest, queryset: QuerySet[Vote]) -> None:
        ledger.exclude(queryset, "operator")

    @admin.action(description=gettext("Count again"), permissions=["change"])
    def restore_votes(self, request: HttpRequest, queryset: QuerySet[Vote]) -> None:
        ledger.pardon(Exclusion.objects.filter(vote__in=queryset.values("pk")))
