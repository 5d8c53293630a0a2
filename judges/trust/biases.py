"""Whether a judge favours a position, length or its own family more than people do on the same battles."""

from typing import Any

import numpy as np

from judges.models import Verdict
from judges.trust.evidence import Bench, items_of, look_up, prompts_of
from ratings.dataset_votes import item
from ratings.stats import agreement, rates
from ratings.stats.comparisons import A_WINS, B_WINS, MISSING, POINTS_PER_LOGIT, TIE, Ints

MIN_VOTES = 30
# A bias is named only at about 99% confidence, since each judge is tested for several, and only if it is this large.
STRICTNESS = 1.3
MIN_POSITION_BIAS = 0.07
MIN_EXCESS = 0.03

_OUTCOMES = {"model_a": A_WINS, "model_b": B_WINS, "": MISSING}


def is_clear(estimate: rates.Estimate, null: float = 0) -> bool:
    reach = estimate.value - estimate.lower if estimate.value > null else estimate.upper - estimate.value
    return abs(estimate.value - null) > STRICTNESS * reach


def position(bench: Bench) -> dict[str, Any]:
    stored = Verdict.objects.filter(dataset=bench.people.dataset, version=bench.version)
    rows = [
        (
            item(battle, turn),
            winner == Verdict.Winner.INCONSISTENT,
            _OUTCOMES.get(forward, TIE),
            _OUTCOMES.get(reverse, TIE),
        )
        for battle, turn, winner, forward, reverse in stored.values_list(
            "battle", "turn", "winner", "forward", "reverse"
        )
    ]
    keys, *found = np.array(rows, "i8").reshape(-1, 4).T
    inconsistent, forward, reverse = (look_up(keys, column, items_of(bench.verdicts), MISSING) for column in found)
    ids = [prompts_of(bench.verdicts)]
    first = (forward == A_WINS).astype(int) + (reverse == B_WINS)
    picks = agreement.share(first, first + (forward == B_WINS) + (reverse == A_WINS), ids)
    # Combined verdicts say nothing of position, and show consistency only if their file marked its absence.
    combined = (forward == MISSING) & (reverse == MISSING)
    both_orders = ((forward != MISSING) & (reverse != MISSING)) | (combined & (inconsistent[combined] == 1).any())
    people = _people_pick_first(bench, keys, found[1], found[2])
    fair = [0.5] if people is None else [0.5, people]
    estimate = rates.Estimate(picks["rate"] or 0, picks["lower"] or 0, picks["upper"] or 0)
    biased = picks["total"] > 0 and all(
        is_clear(estimate, null) and abs(estimate.value - null) >= MIN_POSITION_BIAS for null in fair
    )
    return {
        "first": picks,
        "humans": people,
        "consistency": agreement.share(inconsistent == 0, both_orders, ids),
        "biased": biased,
    }


def _people_pick_first(bench: Bench, keys: Ints, forward: Ints, reverse: Ints) -> float | None:
    """With one order only, the first reply may really be the better more often. People's votes show how often."""
    shown_first = (forward != MISSING).astype(int) - (reverse != MISSING)
    lean = look_up(keys, shown_first, bench.people.items[bench.scored], 0) * (bench.human - TIE)
    return float((lean > 0).sum() / (lean != 0).sum()) if (lean != 0).sum() >= MIN_VOTES else None


def preference(bench: Bench, side: Ints) -> dict[str, Any] | None:
    """`side` is (votes,): 1 where A has some trait and B has not, -1 for the reverse, and otherwise 0."""
    # Where either calls a tie, a judge that is fond of ties would seem to lack every preference that people have.
    tested = (bench.judge != TIE) & (bench.human != TIE) & (side[bench.scored] != 0)
    if not tested.any():
        return None
    side, ids = side[bench.scored][tested], [each[tested] for each in bench.ids]
    judge, human = (side * (outcome[tested] - TIE) > 0 for outcome in (bench.judge, bench.human))
    picks, excess = rates.mean(judge * 1.0, ids), rates.mean(judge * 1.0 - human, ids)
    # A judge that is surer than people picks the stronger model more often, and so any trait that strong models have.
    gap = bench.people.gap[bench.scored][tested] / POINTS_PER_LOGIT
    own = rates.extra_pull(bench.judge[tested] / 2, bench.human[tested] / 2, gap, side, ids)
    # A noisy judge is nearer to a half than people are, which is no bias.
    leans = is_clear(picks, 0.5) and (picks.value - 0.5) * excess.value > 0
    suspected = bool(leans and is_clear(excess) and abs(excess.value) >= MIN_EXCESS and tested.sum() >= MIN_VOTES)
    return {
        "judge": agreement.share(judge, np.ones_like(judge), ids),
        "humans": agreement.share(human, np.ones_like(human), ids),
        "excess": excess._asdict(),
        "suspected": suspected,
        "biased": suspected and is_clear(own) and own.value * excess.value > 0,
    }
