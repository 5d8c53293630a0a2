"""Bradley-Terry ratings with their intervals, from encoded votes."""

from typing import Literal

import numpy as np

from ratings.stats import clusters, intervals
from ratings.stats.comparisons import MEAN_RATING, POINTS_PER_LOGIT, Comparisons, Floats, Ints, checkpoints
from ratings.stats.likelihood import Design, maximise
from ratings.stats.results import Ratings, groups_of
from ratings.stats.style import standardised

Intervals = Literal["sandwich", "bootstrap"]

FULL_WEIGHT_SHARE = 0.1


def fit_bradley_terry(votes: Comparisons, method: Intervals = "sandwich", rounds: int = 200, seed: int = 0) -> Ratings:
    if method not in ("sandwich", "bootstrap") or rounds < 2:
        raise ValueError('Choose "sandwich" intervals, or "bootstrap" with at least 2 rounds.')
    size = len(votes.models)
    features = None if votes.style is None else standardised(votes.style)
    design = Design.of_counts(votes.counts) if features is None else Design.of_votes(votes, features)
    fit = maximise(design)
    group = groups_of(votes.counts)
    centring = centring_of(group, _anchoring(np.diag(fit.information)[:size], group), design.parameters)
    clusterings, notes = clusters.usable(votes)
    spreads = [intervals.independent(design, fit, votes.counts.sum(axis=(1, 2)), centring)]
    if method == "bootstrap":
        spreads += intervals.bootstrapped(
            votes, Design.of_votes(votes, features), fit, centring, spreads[0], clusterings, rounds, seed
        )
    elif clusterings:
        spreads += intervals.clustered(Design.of_votes(votes, features), fit, centring, spreads[0], clusterings)
    points = POINTS_PER_LOGIT * (centring_of(group, np.ones(size), design.parameters) @ fit.theta)
    half_width = POINTS_PER_LOGIT * intervals.half_widths(spreads)
    widening = half_width[:size] / np.maximum(intervals.half_widths(spreads[:1])[:size], 1e-12)
    return Ratings(
        models=list(votes.models),
        rating=MEAN_RATING + points[:size],
        counts=votes.counts,
        group=group,
        half_width=half_width[:size],
        gap_half_width=POINTS_PER_LOGIT * intervals.gap_half_widths(spreads, size),
        covariance=spreads[0].covariance[:size, :size] * np.outer(widening, widening),
        style=points[size:],
        style_half_width=half_width[size:],
        clustered_by={each.name: len(each.sizes) for each in clusterings},
        notes=notes,
        steps=fit.steps,
    )


def refit_over_time(votes: Comparisons, points: int = 24) -> tuple[list[int], Floats]:
    """Numbers of votes, and the (points, models) ratings after that many; NaN before a model's first vote."""
    after = checkpoints(len(votes), points)
    history = np.full((len(after), len(votes.models)), np.nan)
    counts, theta = np.zeros_like(votes.counts), None
    for index, (start, end) in enumerate(zip([0, *after], after, strict=False)):
        counts += votes.tally(votes.cell[start:end])
        theta = maximise(Design.of_counts(counts), theta).theta
        seen = counts.any(axis=(1, 2))
        history[index, seen] = MEAN_RATING + POINTS_PER_LOGIT * theta[seen]
    return after, history


def _anchoring(information: Floats, group: Ints) -> Floats:
    """(models,) weights of the mean that intervals are measured against: 1, or less for a barely known model.

    At full weight, a newcomer's uncertainty would widen every other interval, and so erase ranks that are settled.
    """
    usual = (np.bincount(group, information) / np.maximum(np.bincount(group), 1))[group]
    return np.minimum(information / (FULL_WEIGHT_SHARE * usual), 1)


def centring_of(group: Ints, weights: Floats, parameters: int) -> Floats:
    # Anchoring on one model would add that model's uncertainty to every other's.
    together = np.equal.outer(group, group) * weights
    centring = np.eye(parameters)
    centring[: len(group), : len(group)] -= together / together.sum(axis=1, keepdims=True)
    return centring
