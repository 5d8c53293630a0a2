"""Casting votes, and excluding them."""

import time

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena import battles
from arena.errors import Conflict
from arena.hashing import battle_identity
from arena.models import Exclusion, Turn, Vote
from arena.signals import dataset_changed, vote_cast


@transaction.atomic
def cast(voter: str, battle_id: str, winner: str, version: int | None = None) -> tuple[Vote, bool]:
    """Return the voter's vote on their battle, and whether it is new. Sending it twice makes one vote."""
    battle = battles.find(voter, battle_id, lock=True)
    if earlier := battle.votes.filter(voter=battle.owner_id, winner=winner).first():
        return earlier, False
    battle, last = battles.open_for_change(voter, battle_id, version)
    if not battles.is_answered(last):
        raise Conflict("There are no two answers to compare. Try the prompt again first.")
    vote = battle.votes.create(
        dataset_id=battle.dataset_id,
        voter_id=battle.owner_id,
        turn=last.number,
        winner=winner,
        tstamp=time.time(),
    )
    # Only now are its models settled. With an identity, importing this site's export again adds nothing.
    battle.identity = battle_identity(battle_id, battle.model_a.name, battle.model_b.name)
    battle.save(update_fields=["identity"])
    if battle.turns.filter(discarded=False, status=Turn.Status.STOPPED).exists():
        vote.exclusions.create(reason=Exclusion.Reason.STOPPED)
    announce(vote)
    return vote, True


def announce(vote: Vote) -> None:
    vote_cast.send(None, vote=vote)
    dataset_changed.send(None, dataset_id=vote.dataset_id)


@transaction.atomic
def exclude(votes: QuerySet[Vote], reason: str) -> None:
    exclusions = [Exclusion(vote_id=pk, reason=reason) for pk in votes.values_list("pk", flat=True)]
    _announce(votes)
    Exclusion.objects.bulk_create(exclusions, ignore_conflicts=True)


@transaction.atomic
def restore(votes: QuerySet[Vote]) -> None:
    _announce(votes)
    Exclusion.objects.in_force().filter(vote__in=votes.values("pk")).update(lifted=timezone.now())


def _announce(votes: QuerySet[Vote]) -> None:
    for dataset_id in votes.order_by().values_list("dataset", flat=True).distinct():
        dataset_changed.send(None, dataset_id=dataset_id)
