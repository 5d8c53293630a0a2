"""Keeps snapshots of reports fresh. Pages and routes read them through `latest`."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from arena import sql
from arena.background import dispatch
from arena.background.jobs import let_go_of_connection
from arena.errors import Refused, TooMany
from arena.models import Dataset
from arena.text.translation import gettext
from ratings.models import Report, Snapshot

log = logging.getLogger(__name__)

KEPT_SNAPSHOTS = 30
KEPT_REPORTS = 200
MAX_WAITING = 20
# Between two computations of a report while votes keep coming.
REST_SECONDS = 2.5
# Most reports take milliseconds, so a short wait spares the reader a "computing" page.
PATIENCE_SECONDS = 2

_STALE = """
    UPDATE ratings_report SET stale = true, due_at = CASE WHEN standing THEN coalesce(due_at, %s) ELSE due_at END
    WHERE id IN (SELECT id FROM ratings_report WHERE dataset_id = %s ORDER BY id{}) RETURNING standing
"""

_ASKED_STALE = """
    UPDATE ratings_report SET stale = true
    WHERE id IN (SELECT id FROM ratings_report WHERE dataset_id = %s AND NOT standing ORDER BY id{})
"""
_computers: dict[str, Callable[..., dict[str, Any]]] = {}
_standing: list[tuple[str, str]] = []


def register(kind: str, compute: Callable[..., dict[str, Any]], standing: Sequence[dict[str, Any]] = ()) -> None:
    """`compute` takes a dataset and a report's options, and returns JSON.

    The reports with the `standing` options are refreshed after every change, and all others when asked for.
    """
    _computers[kind] = compute
    _standing.extend((kind, json.dumps(options, sort_keys=True)) for options in standing)


@dataclass(frozen=True)
class Latest:
    snapshot: Snapshot | None
    refreshing: bool

    @property
    def result(self) -> dict[str, Any] | None:
        if self.snapshot and self.snapshot.error:
            raise Refused(self.snapshot.error)
        return self.snapshot.result if self.snapshot else None


def latest(kind: str, dataset: Dataset, options: dict[str, Any]) -> Latest:
    """The newest snapshot of a report, with a fresh one queued if votes have come since."""
    key = json.dumps(options, sort_keys=True)
    standing = (kind, key) in _standing
    if not standing and not dataset.reports.filter(kind=kind, options=key).exists():
        _make_room()
    report, _ = dataset.reports.get_or_create(kind=kind, options=key, defaults={"standing": standing})
    snapshots = report.snapshots.defer("details").order_by("-pk")

    if report.stale and report.due_at is None:
        Report.objects.filter(pk=report.pk, due_at=None).update(due_at=timezone.now())
    pending = report.stale or report.due_at is not None
    if pending and not (standing and snapshots.exists()):
        dispatch.wake(_workers[standing])
        end = time.monotonic() + PATIENCE_SECONDS
        while pending and time.monotonic() < end:
            let_go_of_connection()
            time.sleep(0.03)
            pending = Report.objects.filter(pk=report.pk, due_at__isnull=False).exists()
    return Latest(snapshots.first(), refreshing=pending)


def mark_stale(dataset_id: int, votes: bool = True, **_: Any) -> None:
    """Waking nobody is the debounce: the next sweep computes once for all the changes until then."""
    if not votes:  # Standing reports rest on people's votes alone.
        sql.run(_ASKED_STALE.format(sql.locking("ratings_report")), dataset_id)
        return
    # Rows are locked in the order of their keys, so that two votes cannot deadlock.
    marked = sql.run(_STALE.format(sql.locking("ratings_report")), timezone.now(), dataset_id)
    if sum(standing for (standing,) in marked) < len(_standing) and Dataset.objects.filter(pk=dataset_id).exists():
        due = {"dataset_id": dataset_id, "standing": True, "due_at": timezone.now()}
        Report.objects.bulk_create(
            [Report(kind=kind, options=key, **due) for kind, key in _standing], ignore_conflicts=True
        )


def warm_up() -> None:
    """Refresh the live reports at start-up, so that the first vote does not wait for their columns to be read."""
    mark_stale(Dataset.live().pk)


def _make_room() -> None:
    """Anyone can ask for a new slice, so only so many wait at once, and old ones that nobody has pinned are dropped."""
    asked = Report.objects.filter(standing=False)
    if asked.filter(due_at__isnull=False).count() >= MAX_WAITING:
        raise TooMany(gettext("Too many views are being computed. Try this one again in a minute."), 60)
    pinned = Snapshot.objects.filter(pinned=True, report=OuterRef("pk"))
    idle = asked.filter(~Exists(pinned), due_at=None).annotate(last=Max("snapshots__pk", default=0)).order_by("-last")
    Report.objects.filter(pk__in=list(idle.values_list("pk", flat=True)[KEPT_REPORTS:])).delete()


def refresh_next(**which: bool) -> bool:
    # Staleness is cleared before the votes are read, so one that lands during the fit sets it again.
    report = Report.claim(Report.objects.filter(**which).order_by("-standing", "due_at"), stale=False)
    if report is None:
        return False
    snapshot = Snapshot(report=report)
    with report.renewed():
        try:
            snapshot.result = _computers[report.kind](report.dataset, **json.loads(report.options))
            snapshot.details = snapshot.result.pop("details", None)
        except Refused as refusal:
            snapshot.error = str(refusal)
        except DatabaseError:
            raise  # It passes, and the report falls due again.
        except Exception:
            log.exception("The %s report failed", report.kind)
            snapshot.error = gettext("This could not be computed. The server's log has the cause.")
    _publish(report, snapshot)
    return True


@transaction.atomic
def _publish(report: Report, snapshot: Snapshot) -> None:
    changed_meanwhile = report.if_still_ours().select_for_update().filter(stale=True, standing=True).exists()
    if report.release(again_in=REST_SECONDS if changed_meanwhile else None, attempts=0):
        snapshot.save()
        old = report.snapshots.filter(pinned=False).order_by("-pk").values_list("pk", flat=True)
        Snapshot.objects.filter(pk__in=list(old[KEPT_SNAPSHOTS:])).delete()


# Apart, so that a slow slice never holds up the main leaderboard.
_workers = {
    True: dispatch.worker("ratings.standing", partial(refresh_next, standing=True), queue="reports", threads=2),
    False: dispatch.worker("ratings.asked", partial(refresh_next, standing=False), queue="reports", threads=2),
}


def wake_if_due(**_: Any) -> None:
    for standing in Report.due().values_list("standing", flat=True).distinct():
        dispatch.wake(_workers[standing])
