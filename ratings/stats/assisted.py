"""People's ratings, sharpened by what judges made of many more battles. The model is in `shrinkage`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from arena.text.translation import gettext
from ratings.stats.clusters import Clusters
from ratings.stats.comparisons import MEAN_RATING, MISSING, POINTS_PER_LOGIT, Comparisons, Floats
from ratings.stats.fitting import Intervals, centring_of, fit_bradley_terry
from ratings.stats.intervals import Z_95
from ratings.stats.likelihood import PRIOR_PRECISION
from ratings.stats.results import Ratings, groups_of

# A line has two parameters, so fewer models leave next to nothing to tell how well it fits.
MIN_MODELS = 5
MAX_MODELS = 300
MIN_VOTES = 30
# A gain that is estimated below this is as likely to be a small loss. With few models the estimate is too rough.
MIN_WORTH = 1.2
FEW_MODELS = 10
# People and judges part on a model when its quirk is this large, this many times the median one, and of sure sign.
PARTED_POINTS = 40
PARTED_MULTIPLE = 3
PARTED_CERTAINTY = 0.975


@dataclass(frozen=True)
class Assisted:
    ratings: Ratings
    alone: Ratings  # from people's votes, with the same models
    # How many times as many votes would give intervals this narrow; None if nothing was changed.
    worth: float | None
    slopes: dict[str, float]  # for each judge that was used, the points that one of its points stands for
    parted: dict[str, float]  # models that people rate this many points above what the judges imply


def assist(
    human: Comparisons, judges: Mapping[str, Comparisons], method: Intervals = "sandwich", seed: int = 0
) -> Assisted:
    """Falls back to the people's own ratings, with a note, when there is too little to learn from."""
    used = {name: each for name, each in judges.items() if len(set(each.models) & set(human.models)) >= MIN_MODELS}
    models = sorted({model for each in (human, *used.values()) for model in each.models})
    if reason := _obstacle(human, judges, used, models):
        return _unassisted(fit_bradley_terry(human, method, seed=seed), reason)

    from ratings.stats.shrinkage import Measurements, shrink  # SciPy is slow to import.

    raters = [each.over(models) for each in (human, *used.values())]
    fits = [fit_bradley_terry(each, method, seed=seed) for each in raters]
    ratings = np.array([fit.rating - MEAN_RATING for fit in fits])
    posterior = shrink(Measurements(ratings, np.array([*map(_root, fits)]), _correlation(raters, ratings)), seed)

    alone, voted = fits[0], fits[0].counts.sum(axis=(1, 2)) > 0
    group = groups_of(sum(fit.counts for fit in fits))  # type: ignore[arg-type]
    centring = centring_of(group, voted + 1e-9, len(models))
    covariance = centring @ posterior.covariance @ centring.T
    variance = np.diag(covariance)
    assisted = replace(
        alone,
        rating=MEAN_RATING + centring_of(group, np.ones(len(models)), len(models)) @ posterior.mean,
        group=group,
        covariance=covariance,
        half_width=Z_95 * np.sqrt(variance),
        gap_half_width=Z_95 * np.sqrt(np.maximum(np.add.outer(variance, variance) - 2 * covariance, 0)),
    )
    main = alone.group == 1
    worth = float(np.median(alone.half_width[main] / assisted.half_width[main]) ** 2)
    if worth < MIN_WORTH and main.all() and len(models) >= FEW_MODELS:
        return _unassisted(alone, gettext("the judges would add next to nothing to them."))
    slopes = dict(zip(used, posterior.slopes.tolist(), strict=True))
    rated = [model for model, seen in zip(models, voted, strict=True) if seen]
    return Assisted(assisted, alone, worth, slopes, _parted(rated, posterior.quirks[:, voted]))


def _unassisted(alone: Ratings, reason: str) -> Assisted:
    note = gettext("These are the ratings from people’s votes alone: {reason}", reason=reason)
    return Assisted(replace(alone, notes=[note, *alone.notes]), alone, None, {}, {})


def _obstacle(
    human: Comparisons, judges: Mapping[str, Comparisons], used: Mapping[str, Comparisons], models: Sequence[str]
) -> str:
    if not any(map(len, judges.values())):
        return gettext("no judge has ruled on these battles.")
    if not used:
        return gettext(
            "to learn how far a judge can be followed takes {min_models} models with both votes and verdicts.",
            min_models=MIN_MODELS,
        )
    if len(human) < MIN_VOTES:
        return gettext("to learn how far a judge can be followed takes {min_votes} votes.", min_votes=MIN_VOTES)
    return gettext("judges can assist with at most {max_models} models.", max_models=MAX_MODELS) * (
        len(models) > MAX_MODELS
    )


def _parted(models: Sequence[str], quirks: Floats) -> dict[str, float]:
    """`quirks` is (draws, models)."""
    mean = quirks.mean(axis=0)
    large = np.abs(mean) >= max(PARTED_POINTS, PARTED_MULTIPLE * np.median(np.abs(mean)))
    sure = (np.sign(quirks) == np.sign(mean)).mean(axis=0) >= PARTED_CERTAINTY
    return {models[index]: float(mean[index]) for index in np.flatnonzero(large & sure).tolist()}


def _root(fit: Ratings) -> Floats:
    """Where a group of models stands against the others is known only from the prior. So is a model with no rulings."""
    together = np.equal.outer(fit.group, fit.group)
    unknown = together / together.sum(axis=1) * POINTS_PER_LOGIT**2 / PRIOR_PRECISION
    values, vectors = np.linalg.eigh(fit.covariance + unknown)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T


def _correlation(raters: Sequence[Comparisons], ratings: Floats) -> Floats:
    """(raters, raters) from each one's surprises by prompt and model: luck on a prompt is luck with every rater."""
    from scipy import sparse

    ids = [np.full(len(each), MISSING) if each.prompt is None else each.prompt for each in raters]
    prompts = np.split(Clusters.of("prompt", np.concatenate(ids)).index, np.cumsum([*map(len, ids)])[:-1])
    shape, scores = (1 + max(each.max() for each in prompts), ratings.shape[1]), []
    for votes, rating, prompt in zip(raters, ratings, prompts, strict=True):
        surprise = votes.outcome / 2 - 1 / (1 + np.exp((rating[votes.b] - rating[votes.a]) / POINTS_PER_LOGIT))
        as_a, as_b = (sparse.csr_array((surprise, (prompt, side)), shape) for side in (votes.a, votes.b))
        scores.append(as_a - as_b)
    products = np.array([[first.multiply(second).sum() for second in scores] for first in scores])
    lengths = np.sqrt(np.maximum(np.diag(products), 1e-12))
    # Kept short of 1, at which a judge's errors would seem to tell the people's exactly.
    return np.where(np.eye(len(raters)), 1, 0.95 * products / np.outer(lengths, lengths))
