"""What a voter can do with a live battle. Sockets and the REST API both come here.

A battle's `version` is the number of turns ever started in it. A request that names a version is refused once
the battle has moved on, which makes it safe to send twice and keeps a second tab from acting on stale text.
"""

import secrets
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena import languages, pairing
from arena.errors import Conflict, NotFound, Refused
from arena.hashing import prompt_hash
from arena.jobs import new_lease
from arena.models import Battle, ChatModel, Dataset, Reply, Turn, Voter
from arena.signals import turn_begun
from arena.text import storable

ID_PATTERN = "[0-9a-f]{32}"
NOT_YOURS = "There is no such battle, or it is not yours."


def new_id() -> str:
    return secrets.token_hex(16)


def owned_by(voter: str) -> QuerySet[Battle]:
    return Battle.objects.filter(owner__in=Voter.objects.filter(dataset=Dataset.live(), name=voter))


def find(voter: str, battle_id: str, *, lock: bool = False) -> Battle:
    battles = Battle.objects.select_for_update(of=["self"]) if lock else Battle.objects.all()
    if battle := battles.filter(owner__isnull=False, question_id=battle_id, owner__name=voter).first():
        return battle
    raise NotFound(NOT_YOURS)


def open_for_change(voter: str, battle_id: str, version: int | None) -> tuple[Battle, Turn]:
    """Lock a battle that is neither streaming nor over, and return it with its last turn."""
    battle = find(voter, battle_id, lock=True)
    turns = list(battle.turns.order_by("pk"))
    if battle.votes.filter(voter=battle.owner_id).exists():
        raise Conflict("This battle ended with your vote. Start a new one.")
    if turns[-1].status == Turn.Status.STREAMING:
        raise Conflict("The models are still writing. Wait for them, or press Stop.")
    if version is not None and version != len(turns):
        raise Conflict("This battle has moved on, perhaps in another tab. Here is the latest.")
    return battle, turns[-1]


def start(voter: str, battle_id: str, prompt: str) -> Turn:
    prompt = _checked(prompt)
    # Outside the transaction, since the first detection has a model to load.
    return _start(voter, battle_id, prompt, _about(prompt))


@transaction.atomic
def _start(voter: str, battle_id: str, prompt: str, about: dict[str, Any]) -> Turn:
    if Battle.objects.filter(owner__isnull=False, question_id=battle_id).exists():
        find(voter, battle_id)
        raise Conflict("This battle has already begun.")
    model_a, model_b, probability = pairing.draw_pair()
    live = Dataset.live()
    battle = Battle.objects.create(
        dataset=live,
        question_id=battle_id,
        owner=Voter.objects.get_or_create(dataset=live, name=voter)[0],
        model_a=model_a,
        model_b=model_b,
        sampling_probability=probability,
        **about,
    )
    return _begin_turn(battle, 1, prompt)


@transaction.atomic
def follow_up(voter: str, battle_id: str, prompt: str, version: int | None = None) -> Turn:
    """Begin the next turn. If the last one was never answered, the new prompt takes its place."""
    prompt = _checked(prompt)
    battle, last = open_for_change(voter, battle_id, version)
    if not is_answered(last):
        return _redo(battle, last, prompt)
    if last.number >= settings.MAX_TURNS:
        raise Refused(f"A battle has at most {settings.MAX_TURNS} turns. Vote, then start a new one.")
    return _go_on(battle, last.number + 1, prompt)


@transaction.atomic
def regenerate(voter: str, battle_id: str, version: int | None = None) -> Turn:
    battle, last = open_for_change(voter, battle_id, version)
    return _redo(battle, last, last.prompt)


def _redo(battle: Battle, last: Turn, prompt: str) -> Turn:
    if battle.turns.filter(number=last.number).count() >= settings.MAX_TRIES:
        raise Refused(f"A prompt can be tried at most {settings.MAX_TRIES} times. Start a new battle.")
    battle.turns.filter(pk=last.pk).update(discarded=True)
    if last.number == 1:
        Battle.objects.filter(pk=battle.pk).update(**_about(prompt))
    return _go_on(battle, last.number, prompt)


def _go_on(battle: Battle, number: int, prompt: str) -> Turn:
    turn = _begin_turn(battle, number, prompt)
    turn_begun.send(None, turn=turn)
    return turn


def request_stop(voter: str, battle_id: str) -> int | None:
    """Flag the streaming turn, for whichever process owns it, and return its id."""
    streaming = find(voter, battle_id).turns.filter(status=Turn.Status.STREAMING)
    streaming.update(stop_requested=True)
    return streaming.values_list("pk", flat=True).first()


def is_answered(turn: Turn) -> bool:
    ended_well = turn.status in (Turn.Status.DONE, Turn.Status.STOPPED)
    return ended_well and all(reply.text for reply in turn.replies)


def new_reply(model: ChatModel) -> Reply:
    return Reply.objects.create(model=model, settings=model.settings(), created=timezone.now())


def fail_abandoned_turns(**_: Any) -> None:
    """A turn whose lease ran out has lost its process; failing it lets the voter try again."""
    if Turn.due().exists():
        Turn.due().update(status=Turn.Status.FAILED, due_at=None, lease="", ended=timezone.now())


def _begin_turn(battle: Battle, number: int, prompt: str) -> Turn:
    if not (battle.model_a.endpoint_id and battle.model_b.endpoint_id):
        raise Conflict("This battle cannot be continued. Start a new one.")
    return battle.turns.create(
        number=number,
        prompt=prompt,
        reply_a=new_reply(battle.model_a),
        reply_b=new_reply(battle.model_b),
        status=Turn.Status.STREAMING,
        **new_lease(),
    )


def _about(first_prompt: str) -> dict[str, Any]:
    return {"prompt_hash": prompt_hash(first_prompt), "language": languages.detect(first_prompt)}


def _checked(prompt: str) -> str:
    if len(prompt) > settings.MAX_PROMPT_CHARS:
        raise Refused(
            f"The prompt has {len(prompt):,} characters, and the limit is {settings.MAX_PROMPT_CHARS:,}."
        )
    if not prompt.strip():
        raise Refused("Write a prompt first.")
    return storable(prompt)
