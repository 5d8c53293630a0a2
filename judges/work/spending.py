"""Rests a judge whose budget is spent, so that its jobs are not claimed in vain."""

from typing import Any

from arena.limits import budget
from arena.limits.totals import Period
from judges.models import Judge


def reserve(judge: Judge, dollars: float) -> budget.Reservation:
    try:
        return budget.reserve(judge, dollars)
    except budget.OverBudget:
        Judge.objects.filter(pk=judge.pk).update(resting_until=Period.today().end)
        raise


def settle(reservation: budget.Reservation, dollars: float) -> None:
    reservation.settle(dollars)
    if dollars < reservation.dollars:
        # What was set aside and not spent may be enough for more.
        Judge.objects.filter(pk=reservation.hosted.pk, resting_until__isnull=False).update(resting_until=None)


def end_rests(**_: Any) -> None:
    Judge.objects.filter(resting_until__isnull=False).update(resting_until=None)
