"""Casting votes."""

import time

from django.db import transaction

from arena import battles, exclusions, voters
from arena.errors import Conflict
from arena.hashing import battle_identity
from arena.models import Battle, Vote
from arena.signals import dataset_changed, vote_cast


@transaction.atomic
def cast(voter: str, battle_id: str, winner: str, version: int | None = None) -> tuple[Vote, bool]:
    """Return the voter's vote on their battle, and whether it is new. Sending it twice makes one vote."""
    battle = battles.find(voter, battle_id, lock=True)
    if earlier := battle.votes.filter(voter=battle.owner_id, winner=winner).first():
        return earlier, False
    battle, last = battles.open_for_change(voter, battle_id, version)
    voters.check_not_banned(voter)
    if battle.mode == Battle.Mode.DIRECT:
        raise Conflict("A chat with one model has no vote.")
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
    seen = battle.turns.select_related("reply_a__model", "reply_b__model").order_by("pk")
    exclusions.screen(vote, list(seen), last.created)
    announce(vote)
    return vote, True


def announce(vote: Vote) -> None:
    vote_cast.send(None, vote=vote)
    dataset_changed.send(None, dataset_id=vote.dataset_id)
