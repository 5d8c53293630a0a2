"""Panels and cascades, whose verdicts come from their members' verdicts rather than from calls."""

from collections.abc import Sequence
from itertools import islice

from arena.models import Dataset, Turn
from arena.signals import dataset_changed
from judges import learning
from judges.models import Judge, JudgeJob, JudgeVersion, Verdict
from judges.strategies import combining
from judges.versions import active_judges
from judges.work import owed

KINDS = ("panel", "cascade")
PENDING = "pending"


def decide(version: JudgeVersion, winners: Sequence[str | None]) -> tuple[str | None, list[int]]:
    """The winner, or the members that must rule first. `winners` has None for a member that never will."""
    if version.kind == "panel":
        awaited = [index for index, winner in enumerate(winners) if winner == PENDING]
        return (None, awaited) if awaited else (combining.tally(winners, version.learned.get("weights")), [])
    for index, winner in enumerate(winners):
        if winner == PENDING:
            return None, [index]
        if combining.is_sure(winner):
            return winner, []
    return "tie" if winners[-1] else None, []


def consult(job: JudgeJob) -> tuple[str | None, str]:
    """The winner if there is one, or else why not: a failure, or PENDING once members have been asked."""
    subject, members = {"battle": job.battle_id, "turn": job.turn}, job.version.member_ids
    # Jobs are read first: one that finishes in between then shows as its verdict.
    failed = dict(JudgeJob.objects.filter(**subject).exclude(failure="").values_list("version", "failure"))
    ruled = dict(Verdict.objects.filter(**subject).values_list("version", "winner"))
    has_text = Turn.objects.filter(battle=job.battle_id, number=job.turn).exists()
    able = set(active_judges().values_list("version", flat=True)) - failed.keys() if has_text else set()
    winners = [
        next((ruled[pk] for pk in member if pk in ruled), PENDING if member[0] in able else None) for member in members
    ]
    winner, awaited = decide(job.version, winners)
    for index in awaited:
        JudgeJob.enqueue(members[index][0], [(job.battle_id, job.turn)], backfill=job.backfill)
    if awaited:
        return None, PENDING
    # A verdict is final, so a panel gives none while a member's error may yet be put right.
    retriable = any(failed.get(member[0]) == JudgeJob.Failure.ERROR for member in members)
    if retriable and (winner is None or job.version.kind == "panel"):
        return None, JudgeJob.Failure.ERROR
    return winner, JudgeJob.Failure.SKIPPED


def derive(dataset: Dataset, judge: Judge) -> None:
    """Store in bulk each verdict that needs nothing more from the members, as after an import."""
    version = judge.version
    assert version is not None
    known = [learning.verdicts_of(dataset, member) for member in version.member_ids]
    verdicts = (
        Verdict(dataset=dataset, battle_id=subject[0], turn=subject[1], version=version, winner=winner)
        for subject in owed.missing(dataset, judge, with_text=False)
        if (winner := decide(version, [each.get(subject, PENDING) for each in known])[0])
    )
    while batch := list(islice(verdicts, 1000)):
        Verdict.objects.bulk_create(batch, ignore_conflicts=True)
    dataset_changed.send(None, dataset_id=dataset.pk)
