"""Starts and pauses a prompt set, and moves it on: answers become battles, and verdicts the next round."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from arena.background import dispatch
from arena.models import Battle, Reply, Turn
from arena.signals import dataset_changed
from arena.text.hashing import battle_identity, exact_hash, prompt_hash
from judges import versions
from judges.models import Judge, JudgeJob
from judges.work import backfill
from tiltyard.models import Answer, Prompt, PromptSet
from tiltyard.prompt_sets import schedule

BATTLES_PER_TRANSACTION = 500


def judges_of(prompt_set: PromptSet) -> list[Judge]:
    return list(versions.active_judges().filter(pk__in=prompt_set.judges.values("pk")))


def owed_answers(prompt_set: PromptSet) -> QuerySet[Answer]:
    return Answer.objects.filter(
        prompt__prompt_set=prompt_set, done=False, declined=False, model__endpoint__isnull=False, model__active=True
    )


def owed_verdicts(prompt_set: PromptSet) -> QuerySet[JudgeJob]:
    working = [judge.version_id for judge in backfill.involved(judges_of(prompt_set))]
    return JudgeJob.objects.filter(battle__dataset=prompt_set.dataset_id, version__in=working, due_at__isnull=False)


def start(prompt_set: PromptSet) -> None:
    """Also tries again whatever failed."""
    backfill.begin(prompt_set.dataset, judges_of(prompt_set))
    with transaction.atomic():
        owed_answers(prompt_set).filter(lease="").update(due_at=timezone.now(), attempts=0, error="")
        PromptSet.objects.filter(pk=prompt_set.pk).update(active=True)


@transaction.atomic
def pause(prompt_set: PromptSet) -> None:
    """Calls that are under way end as usual, and no more begin."""
    prompt_set.active = False
    PromptSet.objects.filter(pk=prompt_set.pk).update(active=False)
    JudgeJob.objects.filter(battle__dataset=prompt_set.dataset_id, backfill=True, lease="", failure="").delete()


def advance(prompt_set: PromptSet) -> bool:
    """Take one step, and say whether there was one to take. Any number of processes may call it."""
    prompt_set.refresh_from_db()
    # In this order, since an answer marks its prompt as it ends, and pairing a prompt queues its verdicts.
    is_answering = owed_answers(prompt_set).filter(due_at__isnull=False).exists()
    if prompt_set.active and prompt_set.prompts.filter(unpaired=True).exists():
        _pair_some(prompt_set)
        return True
    if not prompt_set.active or is_answering or owed_verdicts(prompt_set).exists():
        return False
    # A tournament's next round waits for answers that failed, since it is paired by the results.
    pairs = [] if owed_answers(prompt_set).exists() else schedule.next_round(prompt_set)
    with transaction.atomic():
        if PromptSet.objects.select_for_update().get(pk=prompt_set.pk).schedule == prompt_set.schedule:
            PromptSet.objects.filter(pk=prompt_set.pk, active=True).update(
                schedule=prompt_set.schedule + [pairs] * bool(pairs), active=bool(pairs)
            )
            prompt_set.prompts.update(unpaired=bool(pairs))
    return bool(pairs)


@transaction.atomic
def _pair_some(prompt_set: PromptSet) -> None:
    prompt_set = PromptSet.objects.select_for_update().get(pk=prompt_set.pk)
    count = max(1, BATTLES_PER_TRANSACTION // max(len(prompt_set.pairs), 1))
    prompts = list(prompt_set.prompts.select_for_update().filter(unpaired=True).order_by("pk")[:count])
    Prompt.objects.filter(pk__in=[prompt.pk for prompt in prompts]).update(unpaired=False)
    replies: dict[tuple[int, int], list[int]] = defaultdict(list)
    finished = Reply.objects.filter(answers__prompt__in=prompts, answers__done=True).order_by("pk")
    for prompt_id, model, reply in finished.values_list("answers__prompt", "model", "pk"):
        replies[prompt_id, model].append(reply)

    names = dict(prompt_set.contestants.values_list("pk", "name"))
    possible = {
        battle_identity(prompt.question_id, names[a], names[b]): (prompt, a, b)
        for prompt in prompts
        for a, b in prompt_set.pairs
        if a in names and b in names and (prompt.pk, a) in replies and (prompt.pk, b) in replies
    }
    known = set(
        Battle.everything.filter(dataset=prompt_set.dataset_id, identity__in=possible).values_list(
            "identity", flat=True
        )
    )
    fresh = [
        (prompt, _battle(prompt_set, identity, prompt, a, b))
        for identity, (prompt, a, b) in possible.items()
        if identity not in known
    ]
    Battle.objects.bulk_create(battle for _, battle in fresh)
    turns = Turn.objects.bulk_create(
        Turn(battle=battle, number=number, prompt=text, reply_a_id=a, reply_b_id=b)
        for prompt, battle in fresh
        for number, (text, a, b) in enumerate(
            zip(
                prompt.turns, replies[prompt.pk, battle.model_a_id], replies[prompt.pk, battle.model_b_id], strict=True
            ),
            1,
        )
    )
    for judge in judges_of(prompt_set):
        subjects = [(turn.battle_id, turn.number) for turn in turns if judge.takes(turn.battle_id)]
        JudgeJob.enqueue(judge.version_id or 0, subjects, backfill=True)
    dataset_changed.send(None, dataset_id=prompt_set.dataset_id, votes=False)


def _battle(prompt_set: PromptSet, identity: int, prompt: Prompt, a: int, b: int) -> Battle:
    a, b = (a, b) if exact_hash(f"sides {identity}") % 2 else (b, a)
    about = {"prompt_hash": prompt_hash(prompt.turns[0]), "language": prompt.language, "category": prompt.category}
    return Battle(
        dataset_id=prompt_set.dataset_id,
        question_id=prompt.question_id,
        identity=identity,
        model_a_id=a,
        model_b_id=b,
        **about,
    )


def _advance_all() -> bool:
    moved = [advance(prompt_set) for prompt_set in PromptSet.objects.filter(active=True)]
    return any(moved)


advance_all = dispatch.worker("tiltyard.advance", _advance_all, queue="backfill", threads=1)


def wake_if_due(**_: Any) -> None:
    if PromptSet.objects.filter(active=True).exists():
        dispatch.wake(advance_all)
