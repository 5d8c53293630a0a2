"""Sums by the hour and by the day, in UTC, which can be held under a limit without a race."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from arena.models import Total

KEPT_DAYS = 400


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    expires: datetime

    @classmethod
    def this_hour(cls) -> "Period":
        start = timezone.now().replace(minute=0, second=0, microsecond=0)
        return cls(start, start + timedelta(hours=1), start + timedelta(hours=1))

    @classmethod
    def today(cls) -> "Period":
        return cls.day_of(None)

    @classmethod
    def day_of(cls, moment: datetime | None) -> "Period":
        start = (moment or timezone.now()).replace(hour=0, minute=0, second=0, microsecond=0)
        return cls(start, start + timedelta(1), start + timedelta(KEPT_DAYS))

    @property
    def seconds_left(self) -> float:
        return (self.end - timezone.now()).total_seconds()

    def totals(self) -> QuerySet[Total]:
        return Total.objects.filter(start=self.start)

    def add(self, key: str, amount: float = 1, limit: float | None = None) -> bool:
        """False, with nothing added, if that would pass the limit."""
        row = self.totals().filter(key=key)
        with_room = row if limit is None else row.filter(amount__lte=limit - amount)
        if with_room.update(amount=F("amount") + amount):
            return True
        Total.objects.bulk_create(
            [Total(key=key, start=self.start, expires=self.expires)], ignore_conflicts=True
        )
        return bool(with_room.update(amount=F("amount") + amount))


def forget_expired() -> None:
    Total.objects.filter(expires__lt=timezone.now()).delete()
