"""The votes that a judge ruled against, a page at a time."""

from collections.abc import Callable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from arena.errors import Forbidden, NotFound
from arena.models import Dataset, Flag, Vote
from arena.text.masking import mask
from arena.text.translation import gettext
from judges import reasons, versions
from judges.models import Verdict

VERDICTS_PER_PAGE = 10


def page(user: Any, dataset: Dataset, judge: str, ties: bool, before: int = 2**62) -> dict[str, Any]:
    """The newest verdicts first, each with every vote that differs. Without `ties`, only opposite winners do."""
    if not dataset.is_readable_by(user):
        raise Forbidden(
            gettext("Disagreements show conversations, and this dataset is not published. Sign in as staff.")
        )
    version = versions.with_verdicts(dataset).get(judge)
    if version is None:
        raise NotFound(gettext("{judge!r} has no verdicts in {dataset}.", judge=judge, dataset=dataset))
    differing = Q()
    for winner in Verdict.Winner.values:
        differing |= Q(Exists(_against(winner, ties, OuterRef("battle"), OuterRef("turn"))), winner=winner)
    verdicts = Verdict.objects.filter(differing, dataset=dataset, version=version, pk__lt=before, battle__erased=False)
    if not user.is_staff:
        verdicts = verdicts.exclude(battle__in=Flag.battles())
    related = verdicts.select_related("version", "battle__model_a", "battle__model_b")
    found = list(related.order_by("-pk")[: VERDICTS_PER_PAGE + 1])
    shown = found[:VERDICTS_PER_PAGE]
    return {
        "results": [row for each in shown for row in _rows(each, ties, str if user.is_staff else mask)],
        "before": shown[-1].pk if found != shown else None,
    }


def _against(winner: str, ties: bool, battle: Any, turn: Any) -> QuerySet[Vote]:
    sides = {"model_a", "model_b"}
    if winner in sides:
        others = (sides - {winner}) | ({"tie", "both_bad"} if ties else set())
    else:
        others = sides if ties else set()
    return Vote.objects.filter(Vote.that_count(), battle=battle, turn=turn, winner__in=others)


def _rows(verdict: Verdict, ties: bool, shown: Callable[[str], str]) -> list[dict[str, Any]]:
    battle = verdict.battle
    about = {
        "model_a": battle.model_a.name,
        "model_b": battle.model_b.name,
        "verdict": verdict.winner,
        "turns": [
            {"prompt": shown(turn.prompt), "a": shown(turn.reply_a.text), "b": shown(turn.reply_b.text)}
            for turn in battle.conversation()[: verdict.turn]
        ],
        "reasons": reasons.of_verdict(battle, verdict.turn, verdict.version, shown),
    }
    votes = _against(verdict.winner, ties, battle, verdict.turn).order_by("-pk")
    return [{"id": vote.pk, "vote": vote.winner, **about} for vote in votes]
