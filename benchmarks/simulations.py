"""Simulated voters with known true ratings. The tests run small versions of these."""

from collections.abc import Callable

import numpy as np

from arena.sampling import probabilities
from ratings.stats.comparisons import MEAN_RATING, POINTS_PER_LOGIT, Comparisons
from ratings.stats.information import variance_reduction
from ratings.stats.likelihood import Design, maximise
from ratings.stats.results import Ratings

STRENGTH_SPREAD = 0.6


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def strengths_from(counts: np.ndarray) -> np.ndarray:
    theta = maximise(Design.of_counts(counts)).theta
    return theta - theta.mean()


def population_truth(strength: np.ndarray, taste: float) -> np.ndarray:
    """The ratings from endless votes by the whole population, whose tastes blur the differences."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(31)
    gaps = np.subtract.outer(strength, strength)[:, :, None] + np.sqrt(2) * taste * nodes
    wins = sigmoid(gaps) @ weights / weights.sum()
    return MEAN_RATING + POINTS_PER_LOGIT * strengths_from(1e9 * np.stack([1 - wins, 0 * wins, wins], axis=2))


def crowd(
    random: np.random.Generator, votes: int, taste: float, prompts: int = 0, models: int = 10, voters: int = 100
) -> tuple[Comparisons, np.ndarray]:
    """Voters with log-normal activity and a taste of their own for each model; prompts may suit a model too."""
    strength = random.normal(0, STRENGTH_SPREAD, models)
    activity = random.lognormal(0, 1.3, voters)
    voter = random.choice(voters, votes, p=activity / activity.sum())
    a = random.integers(models, size=votes)
    b = (a + random.integers(1, models, size=votes)) % models
    liking = strength + random.normal(0, taste, (voters, models))
    logits, prompt = liking[voter, a] - liking[voter, b], None
    if prompts:
        prompt, suits = random.integers(prompts, size=votes), random.normal(0, taste, (prompts, models))
        logits += suits[prompt, a] - suits[prompt, b]
    outcome = 2 * (random.random(votes) < sigmoid(logits))
    truth = population_truth(strength, taste * np.sqrt(2 if prompts else 1))
    return Comparisons([f"m{index}" for index in range(models)], a, b, outcome, voter, prompt), truth


def coverage(fit: Callable[[Comparisons], Ratings], runs: int, seed: int = 0, **conditions: float) -> float:
    random = np.random.default_rng(seed)
    covered = []
    for _ in range(runs):
        votes, truth = crowd(random, **conditions)
        ratings = fit(votes)
        covered.append(np.abs(ratings.rating - truth) <= ratings.half_width)
    return float(np.mean(covered))


def pairing_error(
    *, adaptive: bool, settled_votes: int, runs: int, votes: int = 500, models: int = 20
) -> tuple[float, float]:
    """Mean squared error in points, summed over all models and for the last alone, after `votes` more votes.

    Each pair among all but the last model starts with `settled_votes`. The plan is refreshed every fifth vote.
    """
    first, second = np.triu_indices(models, 1)
    errors = []
    for run in range(runs):
        random = np.random.default_rng(run)
        strength = random.normal(0, STRENGTH_SPREAD, models)
        chance = sigmoid(strength[first] - strength[second])
        games = np.where(second < models - 1, settled_votes, 0)
        counts = np.zeros((models, models, 3), int)
        for _ in range(votes // 5 + 1):
            wins = random.binomial(games, chance)
            record = np.stack([games - wins, 0 * wins, wins], axis=1)
            counts[first, second] += record
            counts[second, first] += record[:, ::-1]
            gains = variance_reduction(counts, np.arange(models))[first, second] if adaptive else np.ones(len(first))
            games = random.multinomial(5, probabilities([1.0] * len(first), gains.tolist()))
        squared = (POINTS_PER_LOGIT * (strengths_from(counts) - strength + strength.mean())) ** 2
        errors.append((squared.sum(), squared[-1]))
    total, last = np.mean(errors, axis=0)
    return float(total), float(last)
