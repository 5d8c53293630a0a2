"""Decides which verdicts are owed."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from arena import sql
from arena.background import foreground
from arena.models import Battle, Dataset, Turn, Vote
from judges.learning import Subject
from judges.models import Judge, JudgeJob, Verdict
from judges.models.catalog import is_drawn
from judges.work import unvoted

KEEPS_FAILING = Q(failure="") & foreground.KEEPS_FAILING
RETRIABLE = Q(failure=JudgeJob.Failure.ERROR) | KEEPS_FAILING


_YET_TO_RULE = """
    SELECT version_id, sample_rate, strategy, metrics, reference FROM judges_judge j
    WHERE active AND version_id IS NOT NULL AND (endpoint_id IS NOT NULL OR strategy NOT IN ('pairwise', 'single'))
    AND NOT EXISTS (SELECT 1 FROM judges_verdict WHERE battle_id = %s AND turn = %s AND version_id = j.version_id)
"""
# What was owed on the battle before its vote no longer waits.
_OWE = """
    INSERT INTO judges_judgejob AS job (battle_id, turn, version_id, due_at, lease, attempts, backfill, failure, error)
    VALUES (%s, %s, %s, %s, '', 0, false, '', '')
    ON CONFLICT (battle_id, turn, version_id) DO UPDATE SET backfill = false, due_at = excluded.due_at
    WHERE job.attempts = 0 AND job.due_at IS NOT NULL
"""


def enqueue_for_vote(vote: Vote, **_: Any) -> None:
    if vote.battle.mode != Battle.Mode.BLIND:
        return
    judges = sql.run(_YET_TO_RULE, vote.battle_id, vote.turn)
    for version, rate, strategy, metrics, reference in judges:
        if not is_drawn(vote.battle_id, rate):
            continue
        if strategy == "single" or metrics or reference == "self":
            # This adds the key for sharing replies.
            JudgeJob.enqueue(version, [(vote.battle_id, vote.turn)], backfill=False)
        sql.run(_OWE, vote.battle_id, vote.turn, version, timezone.now())


def missing(dataset: Dataset, judge: Judge, *, sampled: bool = True, with_text: bool = True) -> list[Subject]:
    """The battles and turns on which the judge may yet give a verdict: those with a vote, and all of a prompt set's."""

    def lacking(rows: QuerySet[Any], turn: str, *, voted: bool = True) -> set[Subject]:
        subject = {"battle": OuterRef("battle"), "turn": OuterRef(turn), "version": judge.version_id}
        hopeless = JudgeJob.objects.filter(
            **subject, failure__in=[JudgeJob.Failure.UNREADABLE, JudgeJob.Failure.SKIPPED]
        )
        rows = rows.filter(battle__mode=Battle.Mode.BLIND, battle__erased=False)
        found = rows.filter(~Exists(Verdict.objects.filter(**subject)), ~Exists(hopeless)).values_list("battle", turn)
        return {each for each in found if (voted and not sampled) or judge.takes(each[0], voted=voted)}

    votes = dataset.votes.all()
    if with_text:
        votes = votes.filter(Exists(Turn.objects.filter(battle=OuterRef("battle"), number=OuterRef("turn"))))
    subjects = lacking(votes, "turn")
    if dataset.is_prompt_set:
        subjects |= lacking(Turn.objects.filter(battle__dataset=dataset), "number")
    elif judge.unvoted_rate:
        subjects |= lacking(unvoted.last_turns(dataset), "number", voted=False)
    return sorted(subjects)


def retry(dataset: Dataset, judges: Iterable[Judge]) -> None:
    """Resume these judges, and give their jobs that ended in an error another go."""
    for judge in judges:
        failed = JudgeJob.objects.filter(RETRIABLE, battle__dataset=dataset, version=judge.version_id)
        failed.update(failure="", attempts=0, due_at=timezone.now())
        if not judge.is_composite:
            Judge.objects.filter(pk=judge.pk).update(paused="")
