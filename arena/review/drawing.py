"""Chooses the battle that a reviewer gets next.

Nothing here looks at a verdict, a model or an earlier vote's winner, so the reviewed battles are a random sample.
"""

import random

from django.db import transaction
from django.db.models import Count, Exists, F, Max, Min, OuterRef, QuerySet, Subquery

from arena.background.jobs import after
from arena.models import LIVE, Battle, Dataset, Exclusion, Flag, Review, Vote, Voter

# For this long, a battle that is before one reviewer counts as having their vote.
HELD_SECONDS = 600
PROBES = 200
_GOLDEN_RATIO_HASH = 2654435761

_random = random.SystemRandom()


def reviewable(dataset: Dataset) -> QuerySet[Battle]:
    battles = Battle.objects.filter(dataset=dataset, has_text=True, erased=False).exclude(pk__in=Flag.battles())
    if dataset.name != LIVE:
        return battles
    # Until its vote a live battle can still change, and whatever spoilt that vote would spoil the next.
    spoilt = Exclusion.objects.in_force().filter(vote__battle=OuterRef("pk"))
    return battles.filter(Exists(Vote.objects.filter(battle=OuterRef("pk"))), ~Exists(spoilt))


def next_for(name: str, dataset: Dataset) -> Review | None:
    """The same one until it is voted on or skipped, so reloading neither draws again nor changes the sides."""
    voter, _ = Voter.objects.get_or_create(dataset=dataset, name=name)
    waiting = voter.reviews.filter(ended=None)
    waiting.filter(battle__erased=True).delete()
    if review := waiting.first():
        return review
    battle = _draw(voter, dataset)
    if battle is None:
        return None
    # A second voter rules on the same turn as the first, or the two could not be compared.
    taken = [*battle.votes.values_list("turn", flat=True), *battle.reviews.values_list("turn", flat=True)]
    turn = _random.choice(taken or [each.number for each in battle.conversation()])
    with transaction.atomic():
        Voter.objects.select_for_update().get(pk=voter.pk)
        return waiting.first() or voter.reviews.create(battle=battle, turn=turn, swapped=_random.random() < 0.5)


def _draw(voter: Voter, dataset: Dataset) -> Battle | None:
    votes, reviews = Vote.objects.filter(battle=OuterRef("pk")), Review.objects.filter(battle=OuterRef("pk"))
    held = reviews.filter(ended=None, served__gte=after(-HELD_SECONDS))
    unseen = reviewable(dataset).filter(~Exists(votes.filter(voter=voter)), ~Exists(reviews.filter(voter=voter)))
    free = unseen.filter(~Exists(held)).exclude(owner=voter)
    voted_once = free.alias(
        lot=F("pk") * _GOLDEN_RATIO_HASH % 2**32,
        count=Subquery(votes.values("battle").annotate(count=Count("pk")).values("count")),
    ).filter(count=1)
    seconds = voted_once.filter(lot__lt=int(dataset.second_vote_share * 2**32))
    firsts = free.none() if dataset.name == LIVE else free.filter(~Exists(votes))
    return _any_of(seconds, dataset) or _any_of(firsts, dataset)


def _any_of(battles: QuerySet[Battle], dataset: Dataset) -> Battle | None:
    """Each is equally likely. Trying random keys first spares a large dataset from being read whole."""
    keys = Battle.everything.filter(dataset=dataset, has_text=True)
    low, high = (keys.aggregate(key=bound("pk", default=0))["key"] for bound in (Min, Max))
    probes = [_random.randint(low, high) for _ in range(PROBES)]
    return battles.filter(pk__in=probes).order_by("?").first() or battles.order_by("?").first()
