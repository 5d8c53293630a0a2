"""What a voter has had before them, as far as the rules for a vote need it."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from arena import sql

_TURNS = """
    SELECT t.number, t.status, t.discarded, t.created, a.first_token_seconds, b.first_token_seconds,
        a.text, ma.name, ma.model, b.text, mb.name, mb.model
    FROM arena_turn t
    JOIN arena_reply a ON a.id = t.reply_a_id JOIN arena_chatmodel ma ON ma.id = a.model_id
    JOIN arena_reply b ON b.id = t.reply_b_id JOIN arena_chatmodel mb ON mb.id = b.model_id
    WHERE t.battle_id = %s ORDER BY t.id
"""


class SeenReply(NamedTuple):
    text: str
    names: tuple[str, str]  # its model's name and server id


class SeenTurn(NamedTuple):
    number: int
    status: str
    discarded: bool
    shown: datetime | None  # The earliest that any of its text can have been.
    replies: tuple[SeenReply, SeenReply]


def turns_of(battle_id: int) -> list[SeenTurn]:
    """Every one that was ever begun, in order."""
    turns = []
    for number, status, discarded, created, wait_a, wait_b, a, a1, a2, b, b1, b2 in sql.run(_TURNS, battle_id):
        shown = created and created.replace(tzinfo=UTC) + timedelta(seconds=max(wait_a or 0, wait_b or 0))
        turns.append(SeenTurn(number, status, discarded, shown, (SeenReply(a, (a1, a2)), SeenReply(b, (b1, b2)))))
    return turns
