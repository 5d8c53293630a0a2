"""Daily budgets, for the site and for each model. Money is set aside before each call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db import transaction

from arena.background.jobs import let_go_of_connection
from arena.errors import TooMany
from arena.limits.totals import Period
from arena.models import Hosted, Policy
from arena.providers import Completion, Message, blocking
from arena.text.translation import gettext

SITE = "dollars"
# Fewer than most text has, so that estimates of what fits and what it costs err on the safe side.
BYTES_PER_TOKEN = 3
UNLIMITED_REPLY_TOKENS = 4000

H = TypeVar("H", bound=Hosted)


class OverBudget(TooMany):
    """Its message names no model, since a voter may read it."""

    def __init__(self) -> None:
        super().__init__(
            gettext("Today’s budget is spent. It starts afresh at midnight UTC."), Period.today().seconds_left
        )


@dataclass(frozen=True)
class Reservation:
    hosted: Hosted
    day: Period
    dollars: float

    def settle(self, dollars: float) -> None:
        if dollars != self.dollars:
            with transaction.atomic(savepoint=False):
                for key in (SITE, key_of(self.hosted)):
                    self.day.add(key, dollars - self.dollars)


def key_of(hosted: Hosted) -> str:
    return f"{SITE} {hosted._meta.model_name} {hosted.pk}"


def reserve(hosted: Hosted, dollars: float) -> Reservation:
    day = Period.today()
    if dollars:
        with transaction.atomic():
            if not (
                day.add(SITE, dollars, Policy.current().daily_budget)
                and day.add(key_of(hosted), dollars, hosted.daily_budget)
            ):
                raise OverBudget
    return Reservation(hosted, day, dollars)


def affordable(models: Sequence[H], prompt: str) -> list[H]:
    """Those whose own budget has room for a reply."""
    keys = [key_of(model) for model in models if model.daily_budget is not None]
    spent = dict(Period.today().totals().filter(key__in=keys).values_list("key", "amount"))
    messages = [Message(role="user", content=prompt)]
    return [
        model
        for model in models
        if model.daily_budget is None or spent.get(key_of(model), 0) + at_most(model, messages) <= model.daily_budget
    ]


def tokens_in(messages: Sequence[Message]) -> int:
    return sum(len(message["content"].encode()) for message in messages) // BYTES_PER_TOKEN


def at_most(hosted: Hosted, messages: list[Message]) -> float:
    """The cost of the longest reply that it may write."""
    return hosted.cost(tokens_in(hosted.request(messages).messages), hosted.max_tokens or UNLIMITED_REPLY_TOKENS) or 0


def billed(hosted: Hosted, messages: Sequence[Message], completion: Completion, *, hung_up: bool = False) -> float:
    """By the server's count, or else ours. A reply that failed part-way, or that we hung up on, is billed too."""
    if not (completion.size or completion.completion_tokens or hung_up):
        return 0
    written = completion.completion_tokens or completion.size / BYTES_PER_TOKEN
    return hosted.cost(completion.prompt_tokens or tokens_in(messages), written) or 0


def call(hosted: Hosted, messages: list[Message], completion: Completion) -> Completion:
    """Ask a model, on this thread and within the budgets."""

    reservation = reserve(hosted, at_most(hosted, messages))
    try:
        answer = blocking.submit(hosted.request(messages), completion)
        let_go_of_connection()
        return answer.result()
    finally:
        reservation.settle(billed(hosted, messages, completion))
