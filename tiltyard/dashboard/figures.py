"""Traffic, spending, failures and backlogs."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, F, IntegerField, OuterRef, Q
from django.db.models.functions import Cast, Floor

from arena import pairing
from arena.limits import budget, moderation, rates
from arena.limits.totals import Period
from arena.models import Dataset, Exclusion, Policy, Reply, Total, Vote
from arena.text.translation import gettext
from judges.models import JudgeJob
from judges.versions import active_judges

_TALLIES = rates.PROMPTS, rates.REFUSED, moderation.DECLINED, moderation.DOWN
DAYS = 14
# The exclusion rate has jumped when it is this far above the earlier days', by more than chance, or is simply high.
MIN_VOTES, JUMP, HIGH = 20, 0.1, 0.4


@dataclass(frozen=True)
class Day:
    start: datetime
    prompts: int
    votes: int
    voters: int
    excluded: int
    spent: float
    refused: int
    declined: int
    moderation_failures: int

    @property
    def exclusion_rate(self) -> float | None:
        return self.excluded / self.votes if self.votes else None


def days() -> list[Day]:
    """Today first."""
    starts = [Period.today().start - timedelta(back) for back in range(DAYS)]
    totals = Total.objects.filter(key__in=[budget.SITE, *_TALLIES])
    amounts = {
        (key, start): amount
        for key, start, amount in totals.filter(start__in=starts).values_list("key", "start", "amount")
    }
    ledger = Exclusion.objects.in_force().filter(vote=OuterRef("pk"))
    votes = Vote.everything.filter(
        ~Exists(ledger.filter(reason="named")),
        dataset__in=Dataset.objects.values("pk"),
        imported_by=None,
        tstamp__gte=starts[-1].timestamp(),
    )
    by_day = votes.annotate(day=Cast(Floor(F("tstamp") / 86_400), IntegerField())).values_list("day")
    counted = by_day.annotate(Count("pk"), Count("voter", distinct=True), excluded=Count("pk", filter=Exists(ledger)))
    counts = {day: rest for day, *rest in counted}

    def day(start: datetime) -> Day:
        votes, voters, excluded = counts.get(int(start.timestamp()) // 86_400, (0, 0, 0))
        prompts, refused, declined, down = (int(amounts.get((key, start), 0)) for key in _TALLIES)
        return Day(
            start, prompts, votes, voters, excluded, amounts.get((budget.SITE, start), 0), refused, declined, down
        )

    return [day(start) for start in starts]


def models() -> list[dict[str, Any]]:
    today, spent = Reply.everything.filter(created__gte=Period.today().start), _spent_today()
    counts = {
        model: rest
        for model, *rest in today.values_list("model").annotate(Count("pk"), failed=Count("pk", filter=~Q(error="")))
    }
    return [
        {
            "model": each,
            **dict(zip(("replies", "failed"), counts.get(each.pk, (0, 0)), strict=True)),
            "priced": each.is_priced,
            "spent": spent.get(budget.key_of(each), 0),
        }
        for each in pairing.contestants()
    ]


def judges() -> list[dict[str, Any]]:
    waiting = dict(JudgeJob.objects.filter(due_at__isnull=False).values_list("version").annotate(Count("pk")))
    spent = _spent_today()
    return [
        {
            "judge": each,
            "waiting": waiting.get(each.version_id or 0, 0),
            "priced": each.is_priced,
            "spent": spent.get(budget.key_of(each), 0),
        }
        for each in active_judges()
    ]


def warnings(policy: Policy, recent: list[Day], by_model: list[dict[str, Any]]) -> list[str]:
    today, found = recent[0], _exclusion_jump(recent)
    if today.moderation_failures:
        found.append(
            gettext(
                "Moderation failed on {moderation_failures:,} prompts today.",
                moderation_failures=today.moderation_failures,
            )
        )
    if policy.daily_budget is not None and today.spent >= 0.9 * policy.daily_budget:
        found.append(gettext("The site has spent nine tenths or more of today’s budget."))
    if policy.daily_budget is not None and (free := [str(row["model"]) for row in by_model if not row["priced"]]):
        found.append(gettext("The budget does not cover {free}, for lack of prices.", free=", ".join(free)))
    found += [
        gettext(
            "{model} failed on {failed:,} of {replies:,} replies today.",
            model=row["model"],
            failed=row["failed"],
            replies=row["replies"],
        )
        for row in by_model
        if row["failed"] >= max(3, row["replies"] / 5)
    ]
    return found + [f"{judge} {state}" for judge in active_judges() if (state := judge.stoppage(detailed=True))]


def _exclusion_jump(recent: list[Day]) -> list[str]:
    # Early in the day there are too few votes to go by, so yesterday joins in.
    span = 1 if recent[0].votes >= MIN_VOTES else 2
    (votes, excluded), (votes_before, excluded_before) = (
        (sum(day.votes for day in part), sum(day.excluded for day in part)) for part in (recent[:span], recent[span:])
    )
    if votes < MIN_VOTES:
        return []
    rate, usual = excluded / votes, (excluded_before + 1) / (votes_before + 20)
    if rate < min(HIGH, usual + max(JUMP, 3 * math.sqrt(usual * (1 - usual) / votes))):
        return []
    lines = [gettext("{rate:.0%} of the latest {votes:,} votes are excluded.", rate=rate, votes=votes)]
    if votes_before:
        lines.append(gettext("In the days before it was {rate:.0%}.", rate=excluded_before / votes_before))
    return [" ".join([*lines, gettext("The ledger says why.")])]


def _spent_today() -> dict[str, float]:
    return dict(Period.today().totals().filter(key__startswith=budget.SITE).values_list("key", "amount"))
