"""Which models meet. Each pair that is scheduled battles on every prompt."""

import math
import random
from itertools import combinations

import numpy as np

from judges import versions
from ratings import columns, dataset_votes
from ratings.stats.likelihood import Design, maximise
from ratings.stats.results import groups_of
from tiltyard.models import PromptRun

Pair = tuple[int, int]


def prepare(run: PromptRun, rounds: int | None) -> None:
    """Schedule what does not depend on results."""
    players = _players(run)
    run.schedule = [[pair for pair in pairs if set(pair) <= set(players)] for pairs in run.schedule]
    if run.pairing == PromptRun.Pairing.SWISS:
        newcomers = set(players) - {model for pair in run.pairs for model in pair}
        # A model that joins a tournament that is over gets as many rounds as the first ones had.
        if rounds or not run.schedule or (newcomers and len(run.schedule) >= run.rounds):
            run.rounds = rounds or len(run.schedule) + math.ceil(math.log2(len(players))) + 1
        if not run.schedule:
            random.Random(run.pk).shuffle(players)
            run.schedule = [swiss_round(players, [])]
        return
    pairs = [
        pair
        for pair in _unmet(players, run.pairs)
        if run.pairing == PromptRun.Pairing.ALL or run.baseline_id in pair
    ]
    run.schedule += [pairs] * bool(pairs)
    run.rounds = len(run.schedule)


def total_pairs(run: PromptRun) -> int:
    players = _players(run)
    to_come = max(run.rounds - len(run.schedule), 0) * (len(players) // 2)
    return len(run.pairs) + min(to_come, len(_unmet(players, run.pairs)))


def next_round(run: PromptRun) -> list[Pair]:
    """None are left once the rounds are played and a chain of pairs links every model."""
    if run.pairing != PromptRun.Pairing.SWISS:
        return []
    standings = _standings(run)
    if len(run.schedule) < run.rounds and (pairs := swiss_round(standings, run.pairs)):
        return pairs
    return _bridges(standings, run.pairs)


def swiss_round(standings: list[int], played: list[Pair]) -> list[Pair]:
    """Each model meets the nearest in the standings that it has not met. Those with the fewest games choose first."""
    met = {frozenset(pair) for pair in played}
    waiting = sorted(standings, key=lambda model: sum(model in pair for pair in played))
    pairs = []
    while waiting:
        model = waiting.pop(0)
        rivals = [each for each in waiting if frozenset((model, each)) not in met]
        if rivals:
            rival = min(rivals, key=lambda each: abs(standings.index(each) - standings.index(model)))
            waiting.remove(rival)
            pairs.append((model, rival))
    return pairs


def _bridges(standings: list[int], played: list[Pair]) -> list[Pair]:
    counts = np.zeros((len(standings), len(standings), 1), int)
    for a, b in played:
        i, j = standings.index(a), standings.index(b)
        counts[i, j] = counts[j, i] = 1
    group = groups_of(counts)
    return [(standings[i], standings[i + 1]) for i in np.flatnonzero(np.diff(group))[:1]]


def _standings(run: PromptRun) -> list[int]:
    """Best first, by all of the judges' verdicts together."""
    sources = versions.as_sources(run.dataset).values()
    players = list(run.players.select_related("alias_of").order_by("pk"))
    if not sources:
        return [model.pk for model in players]
    votes = dataset_votes.numbered(
        np.concatenate([columns.counted(source) for source in sources])
    ).only_seen()
    strength = dict(zip(votes.models, maximise(Design.of_counts(votes.counts)).theta, strict=True))
    return [model.pk for model in sorted(players, key=lambda model: -strength.get(model.rated_as.name, 0))]


def _players(run: PromptRun) -> list[int]:
    return list(run.players.order_by("pk").values_list("pk", flat=True))


def _unmet(players: list[int], played: list[Pair]) -> list[Pair]:
    met = {frozenset(pair) for pair in played}
    return [pair for pair in combinations(players, 2) if frozenset(pair) not in met]
