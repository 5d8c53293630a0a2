"""Makes judge versions, and names them within a dataset."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet, Subquery

from arena.errors import Refused
from arena.exclusions import rules
from arena.models import Dataset, Exclusion, Vote
from arena.signals import every_dataset_changed
from judges import learning
from judges.models import COMPOSITE, IMPORTED, Judge, JudgeJob, JudgeVersion, Verdict
from ratings.sources import Source


@transaction.atomic
def save_judge(judge: Judge) -> None:
    """Save a judge and resume it. New settings make a new version, which takes over the pending work."""
    judge.paused, judge.resting_until = "", None
    judge.save()
    if judge.endpoint_id or judge.is_composite:
        settings = judge.settings()
        if judge.is_composite:
            settings["members"] = [_pinned(judge, name) for name in judge.members]
        if (version := version_with(judge, settings)) != judge.version:
            _take_over(judge, version)
    every_dataset_changed()


def _take_over(judge: Judge, version: JudgeVersion) -> None:
    owed = JudgeJob.objects.filter(version=judge.version_id, due_at__isnull=False)
    for backfill in (False, True):
        JudgeJob.enqueue(
            version.pk, list(owed.filter(backfill=backfill).values_list("battle", "turn")), backfill=backfill
        )
    owed.delete()
    judge.version = version
    judge.save(update_fields=["version"])
    for other in Judge.objects.filter(strategy__in=COMPOSITE, active=True):
        if judge.name in other.members:
            try:
                save_judge(other)
            except Refused as refusal:  # Its weights need verdicts from the new version, which has none yet.
                Judge.objects.filter(pk=other.pk).update(paused=f"{judge} has changed. {refusal}")


def _pinned(judge: Judge, name: str) -> list[int]:
    member = Judge.objects.filter(name=name).first()
    if member is None or member.is_composite:
        raise Refused(f"members: {name!r} is not a judge that rules by itself. Configure or import it first.")
    if judge.strategy == "debate" and not (member.endpoint_id and member.strategy == "pairwise"):
        raise Refused(f"members: {name!r} cannot debate, as it is not a pairwise judge with an endpoint.")
    imported = [each.pk for each in member.versions.all() if each.settings == IMPORTED]
    return [member.version_id] * bool(member.version_id) + imported  # type: ignore[return-value]


def version_with(judge: Judge, settings: Mapping[str, Any]) -> JudgeVersion:
    for version in judge.versions.all():
        if version.settings == settings:
            return version
    last = judge.versions.aggregate(last=Max("number", default=0))["last"]
    return judge.versions.create(number=last + 1, settings=settings, learned=learning.learn(settings))


def active_judges() -> QuerySet[Judge]:
    callable_judges = Judge.objects.exclude(endpoint=None, strategy__in=["pairwise", "single"])
    return callable_judges.filter(active=True, version__isnull=False).select_related("version", "endpoint")


def active_named(name: str | None) -> list[Judge]:
    """The one with this name, or all of them."""
    judges = list(active_judges())
    if not judges:
        raise Refused("There is no active judge. Add one under [[judges]] and run `tiltyard configure`.")
    if chosen := [judge for judge in judges if name in (None, judge.name)]:
        return chosen
    raise Refused(f"No active judge is named {name!r}. There are: {', '.join(map(str, judges))}.")


def label(version: JudgeVersion) -> str:
    """The judge's name for its present version, and name@number for an earlier one."""
    return version.judge.name if version.pk == version.judge.version_id else str(version)


def with_verdicts(dataset: Dataset) -> dict[str, JudgeVersion]:
    ruled = Verdict.objects.filter(dataset=dataset, version=OuterRef("pk"))
    found = JudgeVersion.objects.filter(Exists(ruled)).select_related("judge").order_by("judge__name", "-number")
    labels = {label(version) for version in found}
    # Imported verdicts go by the judge's plain name, unless its present version has ruled here too.
    return {
        each.judge.name if each.settings == IMPORTED and each.judge.name not in labels else label(each): each
        for each in found
    }


def as_source(dataset: Dataset, version: JudgeVersion) -> Source:
    verdicts = Verdict.objects.filter(dataset=dataset, version=version)
    spoilt = Exclusion.objects.in_force().filter(reason__in=rules.OF_THE_BATTLE).values("vote__battle")
    return Source(
        key=f"judge/{dataset.pk}/{version.pk}",
        dataset_id=dataset.pk,
        rows=verdicts,
        columns={
            "tstamp": Subquery(Vote.objects.filter(battle=OuterRef("battle")).order_by("pk").values("tstamp")[:1])
        },
        excluded=verdicts.filter(battle__in=spoilt).values_list("pk", flat=True),
    )


def as_sources(dataset: Dataset) -> dict[str, Source]:
    return {name: as_source(dataset, version) for name, version in with_verdicts(dataset).items()}
