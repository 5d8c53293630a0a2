"""A battle as its voter may see it. This is the one place that decides when the models are revealed."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from arena import battles, sql
from arena.exclusions import ledger
from arena.limits import queue
from arena.markdown import render
from arena.models import Battle, Reply, Turn, Winner
from arena.voting import Receipt


class StartOptionsSerializer(serializers.Serializer[Any]):
    models = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        max_length=2,
        help_text="Two for side by side, one for a direct chat.",
    )
    proof_of_work = serializers.CharField(default="", allow_blank=True, max_length=4000, help_text="An ALTCHA payload.")
    terms = serializers.CharField(default="", allow_blank=True, help_text="Refuse unless this is the terms' version.")


class ReplyDetailsSerializer(serializers.ModelSerializer[Reply]):
    class Meta:
        model = Reply
        fields = ["reasoning", "finish_reason", "prompt_tokens", "completion_tokens", "seconds"]


class ReplySerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    html = serializers.CharField(help_text="The text as sanitised HTML.")
    flagged = serializers.BooleanField()
    details = ReplyDetailsSerializer(allow_null=True, help_text="Null until the vote.")


class TurnSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    status = serializers.ChoiceField(Turn.Status.values)
    prompt = serializers.CharField()
    a = ReplySerializer()
    b = ReplySerializer(allow_null=True, help_text="Null in a direct chat.")


class RevealSerializer(serializers.Serializer[Any]):
    winner = serializers.ChoiceField(Winner.values)
    model_a = serializers.CharField()
    model_b = serializers.CharField()
    excluded = serializers.ListField(child=serializers.CharField(), help_text="Why the vote does not count.")


class ReceiptSerializer(serializers.Serializer[Any]):
    vote = RevealSerializer()

    def to_representation(self, instance: Receipt) -> dict[str, Any]:
        a, b = instance.models
        return {"vote": {"winner": instance.vote.winner, "model_a": a, "model_b": b, "excluded": instance.excluded}}


class BattleSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    version = serializers.IntegerField(help_text="Rises with each prompt and regeneration.")
    can_vote = serializers.BooleanField()
    mode = serializers.ChoiceField(Battle.Mode.values)
    models = serializers.ListField(
        child=serializers.CharField(), help_text="Those that the voter chose; empty if blind."
    )
    queue_place = serializers.IntegerField(help_text="From 1 while the prompt waits its turn, and otherwise 0.")
    shared_at = serializers.CharField(allow_null=True, help_text="The path of its public link.")
    turns = TurnSerializer(many=True)
    vote = RevealSerializer(allow_null=True, help_text="Null until the vote, which reveals the models.")

    def to_representation(self, instance: Battle) -> dict[str, Any]:
        every_turn = list(instance.turns.select_related("reply_a", "reply_b").order_by("pk"))
        vote, last, chosen = _reveal(instance), every_turn[-1], _chosen(instance)
        flagged = {reply for (reply,) in sql.run("SELECT reply_id FROM arena_flag WHERE battle_id = %s", instance.pk)}
        is_waiting = last.status == Turn.Status.STREAMING and not last.reply_a.text
        return {
            "mode": instance.mode,
            "models": chosen,
            "queue_place": queue.places().get(last.pk, 0) if is_waiting else 0,
            "shared_at": instance.share_key and reverse("shared", args=[instance.share_key]),
            "id": instance.question_id,
            "version": len(every_turn),
            "can_vote": vote is None and len(chosen) != 1 and battles.is_answered(last),
            "turns": [_turn(turn, flagged, revealed=bool(vote or chosen)) for turn in every_turn if not turn.discarded],
            "vote": vote,
        }


class BattleSummarySerializer(serializers.Serializer[Any]):
    """Expects the battles of `with_summaries`."""

    id = serializers.CharField()
    started = serializers.DateTimeField()
    models = serializers.ListField(
        child=serializers.CharField(), help_text="Those that the voter chose; empty if blind."
    )
    prompt = serializers.CharField()
    vote = RevealSerializer(allow_null=True)

    def to_representation(self, instance: Battle) -> dict[str, Any]:
        first = min(instance.turns.all(), key=lambda turn: turn.pk)
        return {
            "id": instance.question_id,
            "started": first.created,
            "models": _chosen(instance),
            "prompt": first.prompt,
            "vote": _reveal(instance),
        }


def with_summaries(voter: str) -> Any:
    mine = battles.owned_by(voter).order_by("-pk")
    related = mine.select_related("model_a__alias_of", "model_b__alias_of")
    return related.prefetch_related("turns", "votes__exclusions")


def _chosen(battle: Battle) -> list[str]:
    if battle.mode == Battle.Mode.BLIND:
        return []
    return list(dict.fromkeys([battle.model_a.name, battle.model_b.name]))


def _reveal(battle: Battle) -> dict[str, Any] | None:
    if battle.identity is None:  # Its vote gives it one.
        return None
    vote = next((vote for vote in battle.votes.all() if vote.voter_id == battle.owner_id), None)
    if vote is None:
        return None
    return {
        "winner": vote.winner,
        "model_a": battle.model_a.rated_as.name,
        "model_b": battle.model_b.rated_as.name,
        "excluded": ledger.told_to_voter(vote),
    }


def _turn(turn: Turn, flagged: set[int], *, revealed: bool) -> dict[str, Any]:
    def side(reply: Reply) -> dict[str, Any]:
        # What a failed turn got through could show which side broke.
        text = "" if turn.status == Turn.Status.FAILED else reply.text
        details = {name: getattr(reply, name) for name in ReplyDetailsSerializer.Meta.fields} if revealed else None
        return {"text": text, "html": render(text), "flagged": reply.pk in flagged, "details": details}

    return {
        "number": turn.number,
        "status": turn.status,
        "prompt": turn.prompt,
        "a": side(turn.reply_a),
        "b": None if turn.reply_b_id == turn.reply_a_id else side(turn.reply_b),
    }
