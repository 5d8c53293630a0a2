"""Shrinks people's ratings toward a regression on judges' ratings, as far as the two have been seen to agree.

This is the model of Fay and Herriot (1979), with the judges' own error allowed for as in Ybarra and Lohr (2008):

    true rating = intercept + slopes · judges' true ratings + quirk

A quirk is what the judges miss about one model. Quirks follow Student's t, so one large quirk is believed rather than
averaged away. Their scale and each one's weight are integrated over by a seeded Markov chain; the rest is exact.
Everything here is in points about 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ratings.stats.comparisons import Floats

TAIL_DEGREES_OF_FREEDOM = 3
# The median of the half-Cauchy prior on the quirks' scale, and the deviation of ratings that the slopes' prior expects.
USUAL_QUIRK = 100
USUAL_SPREAD = 200
INTERCEPT_DEVIATION = 1000
WARM_UP_STEPS = 200
STEPS = 1000
REFIT_EVERY = 50


@dataclass(frozen=True)
class Measurements:
    """Ratings of the same models by several raters. The first is the people."""

    ratings: Floats  # (raters, models)
    roots: Floats  # (raters, models, models) the symmetric square root of each rater's covariance
    correlation: Floats  # (raters, raters) of their errors, which comes from ruling on the same prompts


@dataclass(frozen=True)
class Posterior:
    mean: Floats  # (models,) of the true ratings
    covariance: Floats  # (models, models)
    quirks: Floats  # (steps, models) draws
    slopes: Floats  # (judges,) points of true rating for each point from the judge


@dataclass(frozen=True)
class _Errors:
    """(models, models) covariances of the people's error and of the error that the judges bring to the regression."""

    people: Floats
    judges: Floats
    shared: Floats

    @classmethod
    def given(cls, slopes: Floats, measured: Measurements) -> "_Errors":
        people, judges = measured.roots[0], -slopes[:, None, None] * measured.roots[1:]
        mixed = np.tensordot(measured.correlation[:, 1:], judges, 1)
        return cls(people @ people, (mixed[1:] @ judges).sum(axis=0), mixed[0] @ people)


class _Conditional:
    """The normal model that is left once the variance of each quirk is given."""

    def __init__(self, human: Floats, regression: Floats, errors: _Errors, variances: Floats) -> None:
        self.prior = regression + errors.judges + np.diag(variances)
        self.with_human = self.prior + errors.shared
        self.factor = cho_factor(self.with_human + errors.shared.T + errors.people, check_finite=False)
        self.weights = self.solve(human)
        self.log_likelihood = -np.log(np.diag(self.factor[0])).sum() - human @ self.weights / 2

    def solve(self, values: Floats) -> Floats:
        return cho_solve(self.factor, values, check_finite=False)


def shrink(measured: Measurements, seed: int = 0) -> Posterior:
    random = np.random.default_rng(seed)
    human, judges = measured.ratings[0], measured.ratings[1:]
    size = len(human)
    slope_variance = USUAL_SPREAD**2 / len(judges) / np.maximum(judges.var(axis=1), 1)
    regression = INTERCEPT_DEVIATION**2 + judges.T * slope_variance @ judges

    # To begin with, each judge is taken to have the people's spread.
    slopes = np.minimum(human.std() / np.maximum(judges.std(axis=1), 1), 1) / len(judges)
    errors, scale, tails = _Errors.given(slopes, measured), float(USUAL_QUIRK), np.ones(size)
    means, quirks, fitted, covariance = [], [], [], np.zeros((size, size))
    for step in range(-WARM_UP_STEPS, STEPS):
        model = _Conditional(human, regression, errors, scale**2 * tails)
        proposed = scale * np.exp(random.normal(0, 0.6))
        rival = _Conditional(human, regression, errors, proposed**2 * tails)
        gain = rival.log_likelihood + _log_prior(proposed) - model.log_likelihood - _log_prior(scale)
        if np.log(random.random()) < gain:
            model, scale = rival, proposed
        quirk = _draw_quirks(model, scale**2 * tails, random)
        tails = (TAIL_DEGREES_OF_FREEDOM + (quirk / scale) ** 2) / random.chisquare(TAIL_DEGREES_OF_FREEDOM + 1, size)

        fitted.append(slope_variance * (judges @ model.weights))
        if step >= 0:
            means.append(model.with_human @ model.weights)
            covariance += model.prior - model.with_human @ model.solve(model.with_human.T)
            quirks.append(quirk)
        elif step % REFIT_EVERY == REFIT_EVERY - 1:
            # The judges' error counts in proportion to the slopes, so those are settled during the warm-up.
            errors = _Errors.given(np.mean(fitted[-REFIT_EVERY:], axis=0), measured)
    return Posterior(
        np.mean(means, axis=0),
        covariance / STEPS + np.cov(np.transpose(means)),
        np.array(quirks),
        np.mean(fitted[-STEPS:], axis=0),
    )


def _log_prior(scale: float) -> float:
    """Half-Cauchy, as a density of the scale's logarithm."""
    return float(np.log(scale) - np.log1p((scale / USUAL_QUIRK) ** 2))


def _draw_quirks(model: _Conditional, variances: Floats, random: np.random.Generator) -> Floats:
    deviations = np.sqrt(variances)
    # In units of each quirk's prior deviation, which keeps the matrix well conditioned.
    remaining = np.eye(len(variances)) - deviations[:, None] * model.solve(np.diag(deviations))
    noise = np.linalg.cholesky(remaining + 1e-9 * np.eye(len(variances))) @ random.normal(size=len(variances))
    return variances * model.weights + deviations * noise
