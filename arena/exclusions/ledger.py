"""The ledger of votes that do not count, and the rules that are applied as a vote is cast."""

import time
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena import sql
from arena.exclusions import rules
from arena.exclusions.seen import SeenTurn
from arena.limits.totals import Period
from arena.models import Battle, Exclusion, Policy, Turn, Vote, Voter
from arena.signals import dataset_changed

# This much is taken in at a glance, and no reply is so long that seeing it to be bad must take longer than that.
GLANCE_CHARS = 200
MAX_READING_SECONDS = 3

_VOTES_SINCE = "SELECT count(*) FROM arena_vote WHERE voter_id = %s AND tstamp >= %s"


def screen(vote: Vote, turns: Sequence[SeenTurn], shown_since: datetime | None) -> list[str]:
    """`turns` are all that the voter has seen, and end with the one voted on. Returns the reasons, in words."""
    policy, replies = Policy.current(), [reply for turn in turns for reply in turn.replies]
    # A name that was seen stays known after regenerating, but a failure that was tried again spoils nothing.
    found = rules.of_replies(replies[-2:]) | (rules.of_replies(replies[:-2]) - {"failed"})
    if vote.battle.mode != Battle.Mode.BLIND:
        found = {"named"}
    if any(turn.status == Turn.Status.STOPPED and not turn.discarded for turn in turns):
        found.add("stopped")
    if policy.reading_speed and shown_since:
        to_read = min(len(reply.text) for reply in replies[-2:]) - GLANCE_CHARS
        if time.time() - shown_since.timestamp() < min(to_read / policy.reading_speed, MAX_READING_SECONDS):
            found.add("hasty")
    [(today,)] = sql.run(_VOTES_SINCE, vote.voter_id, Period.today().start.timestamp())
    if today > policy.daily_votes:
        found.add("capped")
    if found:
        Exclusion.objects.bulk_create(Exclusion(vote_id=vote.pk, reason=reason) for reason in sorted(found))
    return [rules.REASONS[reason] for reason in sorted(found)]


def told_to_voter(vote: Vote) -> list[str]:
    # Saying that a pattern was noticed would show a rigger how far they can go.
    return [
        each.get_reason_display() for each in vote.exclusions.all() if not each.lifted and each.reason != "implausible"
    ]


@transaction.atomic
def exclude(votes: QuerySet[Vote], reason: str) -> None:
    exclusions = [Exclusion(vote_id=pk, reason=reason) for pk in votes.values_list("pk", flat=True)]
    _announce(votes)
    Exclusion.objects.bulk_create(exclusions, ignore_conflicts=True)


@transaction.atomic
def pardon(exclusions: QuerySet[Exclusion]) -> None:
    """The operator's word stands: no rule excludes these votes again for the same reason."""
    _announce(Vote.objects.filter(pk__in=exclusions.values("vote")))
    Exclusion.objects.in_force().filter(pk__in=exclusions.values("pk")).update(lifted=timezone.now(), pardoned=True)


def reconcile(dataset_id: int, reason: str, votes: Collection[int], *, lift: bool = True) -> bool:
    """Make the ledger hold just these votes for this reason, and say whether that changed it."""
    ledger = Exclusion.objects.filter(vote__dataset=dataset_id, reason=reason)
    in_force = dict(ledger.in_force().values_list("vote", "pk"))
    new = iter(set(votes) - in_force.keys() - set(ledger.filter(pardoned=True).values_list("vote", flat=True)))
    old = iter([in_force[vote] for vote in in_force.keys() - set(votes)] if lift else [])
    changed = False
    while batch := list(islice(new, 2000)):
        changed = bool(
            Exclusion.objects.bulk_create([Exclusion(vote_id=pk, reason=reason) for pk in batch], ignore_conflicts=True)
        )
    while batch := list(islice(old, 2000)):
        changed = bool(Exclusion.objects.filter(pk__in=batch).update(lifted=timezone.now()))
    if changed:
        dataset_changed.send(None, dataset_id=dataset_id)
    return changed


@transaction.atomic
def set_standing(voters: QuerySet[Voter], standing: str) -> None:
    """A person is the same voter in every dataset that they have voted in here."""
    names = list(voters.filter(name__startswith="voter_").values_list("name", flat=True))
    everywhere = Voter.objects.filter(pk__in=list(voters.values_list("pk", flat=True))) | Voter.objects.filter(
        name__in=names
    )
    everywhere.update(standing=standing)
    votes = Vote.objects.filter(voter__in=everywhere)
    if standing == Voter.Standing.BANNED:
        exclude(votes, "banned")
    else:
        _announce(votes)
        Exclusion.objects.in_force().filter(vote__in=votes, reason="banned").update(lifted=timezone.now())


def _announce(votes: QuerySet[Vote]) -> None:
    for dataset_id in votes.order_by().values_list("dataset", flat=True).distinct():
        dataset_changed.send(None, dataset_id=dataset_id)
