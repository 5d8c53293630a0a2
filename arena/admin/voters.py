"""Voters, their flags and the ledger of exclusions in the admin."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from arena.admin.votes import Records
from arena.exclusions import ledger
from arena.models import Exclusion, Flag, Voter
from arena.text.translation import gettext


@admin.register(Voter)
class VoterAdmin(Records):
    actions = ["ban", "trust", "treat_as_usual"]
    list_display = ["name", "dataset", "standing", "terms_accepted", "their_votes"]
    list_filter = ["standing", "dataset"]
    search_fields = ["=name"]
    related = ["dataset", "acceptances"]

    def terms_accepted(self, voter: Voter) -> str:
        return ", ".join(f"{each.terms_id} on {each.created:%Y-%m-%d}" for each in voter.acceptances.all())

    def their_votes(self, voter: Voter) -> str:
        return format_html('<a href="{}">Votes</a>', reverse("admin:arena_vote_changelist", query={"voter": voter.pk}))

    @admin.action(description=gettext("Ban, and exclude their votes"), permissions=["change"])
    def ban(self, request: HttpRequest, queryset: QuerySet[Voter]) -> None:
        ledger.set_standing(queryset, Voter.Standing.BANNED)

    @admin.action(description=gettext("Trust, however unusual their votes"), permissions=["change"])
    def trust(self, request: HttpRequest, queryset: QuerySet[Voter]) -> None:
        ledger.set_standing(queryset, Voter.Standing.TRUSTED)

    @admin.action(description=gettext("Lift a ban or trust"), permissions=["change"])
    def treat_as_usual(self, request: HttpRequest, queryset: QuerySet[Voter]) -> None:
        ledger.set_standing(queryset, Voter.Standing.USUAL)


@admin.register(Exclusion)
class ExclusionAdmin(Records):
    actions = ["pardon"]
    list_display = ["vote", "voter", "reason", "created", "lifted", "pardoned"]
    list_filter = ["reason", ("lifted", admin.EmptyFieldListFilter)]
    related = ["vote__voter"]

    def voter(self, exclusion: Exclusion) -> str:
        return str(exclusion.vote.voter or "")

    @admin.action(description=gettext("Lift, for good"), permissions=["change"])
    def pardon(self, request: HttpRequest, queryset: QuerySet[Exclusion]) -> None:
        ledger.pardon(queryset)


@admin.register(Flag)
class FlagAdmin(Records):
    actions = ["dismiss"]
    list_display = ["created", "model_name", "prompt", "text", "note", "dismissed"]
    list_filter = ["dismissed"]
    list_per_page = 25
    related = ["reply__model", "turn"]

    @admin.display(description=gettext("Model"))
    def model_name(self, flag: Flag) -> str:
        return flag.reply.model.name

    def prompt(self, flag: Flag) -> str:
        return flag.turn.prompt[:1000]

    @admin.display(description=gettext("Reply"))
    def text(self, flag: Flag) -> str:
        return flag.reply.text[:3000]

    @admin.action(description=gettext("Dismiss, and let the battle be published"), permissions=["change"])
    def dismiss(self, request: HttpRequest, queryset: QuerySet[Flag]) -> None:
        queryset.update(dismissed=True)
