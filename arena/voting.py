"""Casting votes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from arena import battles, sql, voters
from arena.errors import Conflict, NotFound
from arena.exclusions import ledger, seen
from arena.models import Battle, Vote
from arena.signals import dataset_changed, vote_cast
from arena.text.hashing import battle_identity
from arena.text.translation import gettext

_BATTLE = """
    SELECT b.id, b.dataset_id, b.owner_id, b.mode, b.category,
        a.name, coalesce(aa.name, a.name), z.name, coalesce(zz.name, z.name)
    FROM arena_battle b JOIN arena_voter v ON v.id = b.owner_id
    JOIN arena_chatmodel a ON a.id = b.model_a_id LEFT JOIN arena_chatmodel aa ON aa.id = a.alias_of_id
    JOIN arena_chatmodel z ON z.id = b.model_b_id LEFT JOIN arena_chatmodel zz ON zz.id = z.alias_of_id
    WHERE b.question_id = %s AND b.owner_id IS NOT NULL AND v.name = %s AND NOT b.erased
"""
_INSERT = """
    INSERT INTO arena_vote (dataset_id, battle_id, voter_id, turn, winner, swapped, tstamp, comment)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING id
"""


@dataclass(frozen=True)
class Receipt:
    vote: Vote
    is_new: bool
    models: tuple[str, str]  # as they are rated
    excluded: list[str]


@transaction.atomic
def cast(voter: str, battle_id: str, winner: str, version: int | None = None) -> Receipt:
    """The voter's vote on their own battle. Sending it twice makes one vote."""
    found = sql.run(_BATTLE + sql.locking("b"), battle_id, voter)
    if not found:
        raise NotFound(battles.NOT_YOURS)
    [(pk, dataset_id, owner_id, mode, category, name_a, rated_a, name_b, rated_b)] = found
    battle, turns = Battle(pk=pk, dataset_id=dataset_id, mode=mode, category=category), seen.turns_of(pk)
    battles.check_unchanged(turns, version)
    voters.check_not_banned(voter)
    if mode == Battle.Mode.DIRECT_CHAT:
        raise Conflict(gettext("A chat with one model has no vote."))
    if not battles.is_answered(turns[-1]):
        raise Conflict(gettext("There are no two replies to compare. Try the prompt again first."))

    vote = Vote(battle=battle, dataset_id=dataset_id, voter_id=owner_id, turn=turns[-1].number, winner=winner)
    excluded = record(vote, turns, turns[-1].shown)
    if excluded is None:
        earlier = battle.votes.get(voter=owner_id, imported_by=None)
        if earlier.winner != winner:
            raise Conflict(battles.ENDED)
        return Receipt(earlier, False, (rated_a, rated_b), ledger.told_to_voter(earlier))
    # Only now are its models settled. With an identity, importing this site's export again adds nothing.
    sql.run("UPDATE arena_battle SET identity = %s WHERE id = %s", battle_identity(battle_id, name_a, name_b), pk)
    return Receipt(vote, True, (rated_a, rated_b), excluded)


def record(vote: Vote, turns: Sequence[seen.SeenTurn], shown_since: datetime | None) -> list[str] | None:
    """Store a vote with all that follows from it, and say why it does not count. None if the voter has one already."""
    vote.tstamp = time.time()
    values = (
        vote.dataset_id,
        vote.battle_id,
        vote.voter_id,
        vote.turn,
        vote.winner,
        vote.swapped,
        vote.tstamp,
        vote.comment,
    )
    if not (inserted := sql.run(_INSERT, *values)):
        return None
    [(vote.pk,)] = inserted
    excluded = ledger.screen(vote, turns, shown_since)
    vote_cast.send(None, vote=vote)
    dataset_changed.send(None, dataset_id=vote.dataset_id)
    return excluded
