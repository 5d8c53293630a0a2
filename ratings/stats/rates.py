"""Intervals for means and shares of votes that may share a voter or a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ratings.stats.clusters import MAX_SHARE, MIN_CLUSTERS, Clusters
from ratings.stats.comparisons import Floats, Ints
from ratings.stats.intervals import MIN_DEGREES_OF_FREEDOM, Z_95

# A rater is expected to be about as sure as people are, give or take a half. That matters only where a trait goes
# with strength so closely that the votes cannot tell the two apart.
_PRIOR_MEAN, _PRIOR_PRECISION = np.array([1.0, 0.0]), np.array([4.0, 0.05])


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


def margin(influence: Floats, ids: Sequence[Ints]) -> float:
    """Half of the 95% interval of an estimate whose error is about the sum of (rows,) `influence`.

    Each of `ids` is (rows,) clusters. As for ratings, the widest of the intervals is taken.
    """
    from scipy.special import stdtrit

    def spread(clusters: Clusters) -> tuple[float, float]:
        count, effective = len(clusters.sizes), len(influence) ** 2 / (clusters.sizes**2).sum()
        variance = (np.bincount(clusters.index, influence) ** 2).sum() * count / max(count - 1, 1)
        return variance, float(stdtrit(max(effective - 1, MIN_DEGREES_OF_FREEDOM), 0.975))

    found = [Clusters.of("", each) for each in ids]
    found = [
        each for each in found if len(each.sizes) >= MIN_CLUSTERS and each.sizes.max() <= MAX_SHARE * len(influence)
    ]
    spreads = [spread(each) for each in found]
    if len(found) == 2:
        both, _ = spread(found[0].crossed(found[1]))
        spreads.append((spreads[0][0] + spreads[1][0] - both, max(spreads[0][1], spreads[1][1])))
    return max(
        float(quantile * np.sqrt(max(variance, 0)))
        for variance, quantile in [(float(influence @ influence), Z_95), *spreads]
    )


def mean(values: Floats, ids: Sequence[Ints]) -> Estimate:
    value = float(values.mean())
    half = margin((values - value) / len(values), ids)
    return Estimate(value, value - half, value + half)


def share(hits: Floats, trials: Floats, ids: Sequence[Ints]) -> Estimate:
    """Wilson's interval, for the number of independent trials that the (rows,) counts are worth."""
    total = float(trials.sum())
    rate = float(hits.sum()) / total
    half = margin((hits - rate * trials) / total, ids)
    worth = min(total, rate * (1 - rate) * (Z_95 / half) ** 2) if half > 1e-9 else np.count_nonzero(trials)
    weight = Z_95**2 / worth
    centre = (rate + weight / 2) / (1 + weight)
    half = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Estimate(rate, max(0.0, float(centre - half)), min(1.0, float(centre + half)))


def extra_pull(first: Floats, second: Floats, gap: Floats, side: Floats, ids: Sequence[Ints]) -> Estimate:
    """How much more a trait pulls the first of two raters than the second, in logits, once sureness is allowed for.

    All are (votes,): each rater's 1 or 0 for side A, A's lead in logits, and 1 or -1 for the side with the trait.
    """
    design = np.column_stack([gap, side])
    (sureness, pull), influence, doubt = _logistic(first, design)
    (_, their_pull), their_influence, _ = _logistic(second, design)
    value = float(pull - sureness * their_pull)
    half = float(np.hypot(margin(influence - sureness * their_influence, ids), Z_95 * doubt))
    return Estimate(value, value - half, value + half)


def _logistic(won: Floats, design: Floats) -> tuple[Floats, Floats, float]:
    """The two coefficients, each row's influence on the second, and the error that the second owes to the prior."""
    theta = _PRIOR_MEAN.copy()
    for _ in range(100):
        chance = (1 + np.tanh(design @ theta / 2)) / 2
        inverse = np.linalg.inv(design.T * (chance * (1 - chance)) @ design + np.diag(_PRIOR_PRECISION))
        step = inverse @ (design.T @ (won - chance) - _PRIOR_PRECISION * (theta - _PRIOR_MEAN))
        theta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return theta, design @ inverse[1] * (won - chance), float(np.sqrt(inverse[1] ** 2 @ _PRIOR_PRECISION))
