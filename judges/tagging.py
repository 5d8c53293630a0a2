"""Has the tagging model, if there is one, give a category to voted battles that lack one."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from arena import sql
from arena.background import dispatch
from arena.limits import budget
from arena.models import Battle, Dataset, Vote
from arena.providers import Completion, ProviderError
from arena.signals import dataset_changed
from judges.models import Tagger, TagJob
from judges.strategies import tagging

THREADS = 4


def active_tagger() -> Tagger | None:
    return Tagger.objects.filter(active=True, endpoint__isnull=False).select_related("endpoint").first()


def enqueue_for_vote(vote: Vote, **_: Any) -> None:
    if not vote.battle.category and sql.run("SELECT 1 FROM judges_tagger WHERE active AND endpoint_id IS NOT NULL"):
        TagJob.objects.bulk_create([TagJob(battle=vote.battle, due_at=timezone.now())], ignore_conflicts=True)


def untagged(dataset: Dataset) -> QuerySet[Battle]:
    voted = Exists(Vote.objects.filter(battle=OuterRef("pk")))
    return Battle.objects.filter(voted, has_text=True, dataset=dataset, category="", erased=False)


def backfill(dataset: Dataset) -> None:
    now = timezone.now()
    jobs = (TagJob(battle_id=pk, due_at=now) for pk in untagged(dataset).values_list("pk", flat=True))
    TagJob.objects.bulk_create(jobs, ignore_conflicts=True, batch_size=1000)
    TagJob.objects.filter(battle__dataset=dataset, lease="").update(due_at=now, attempts=0)


def tag_next(jobs: QuerySet[TagJob] | None = None) -> bool:
    tagger = active_tagger()
    job = TagJob.claim((TagJob.objects.all() if jobs is None else jobs).order_by("due_at")) if tagger else None
    if tagger is None or job is None:
        return False
    with job.renewed():
        try:
            reply = budget.call(tagger, tagging.request(job.battle.conversation()[0].prompt), Completion())
        except budget.OverBudget as refusal:
            job.release(error=str(refusal))
            return True
        except ProviderError as error:
            job.release(again_in=error.wait_before_retry(job.attempts), error=str(error))
            return True
    if category := tagging.read_category(reply.text):
        _store(job, category)
    else:
        job.release(error="The reply named no single category.")
    return True


@transaction.atomic
def _store(job: TagJob, category: str) -> None:
    if job.if_still_ours().delete()[0]:
        Battle.objects.filter(pk=job.battle_id, category="").update(category=category)
        dataset_changed.send(None, dataset_id=job.battle.dataset_id)


tag = dispatch.worker("judges.tag", tag_next, queue="backfill", threads=THREADS)


def wake_if_due(**_: Any) -> None:
    if TagJob.due().exists():
        dispatch.wake(tag)
