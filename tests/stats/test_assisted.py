from dataclasses import replace

import numpy as np
import pytest

from benchmarks import assisted as benchmark
from benchmarks.simulations import sigmoid
from ratings.stats.assisted import assist
from ratings.stats.comparisons import MEAN_RATING, POINTS_PER_LOGIT, Comparisons
from ratings.stats.fitting import fit_bradley_terry

STRENGTH = np.linspace(-1.2, 1.2, 12)
TRUTH = MEAN_RATING + POINTS_PER_LOGIT * STRENGTH


def rulings(strength, count, seed, models=None):
    random, size = np.random.default_rng(seed), models or len(strength)
    a = random.integers(size, size=count)
    b = (a + random.integers(1, size, size=count)) % size
    outcome = 2 * (random.random(count) < sigmoid(strength[a] - strength[b]))
    return Comparisons([f"m{index:02}" for index in range(size)], a, b, outcome)


def squared_error(ratings):
    return np.mean((ratings.rating - TRUTH) ** 2)


def test_a_judge_that_exaggerates_is_scaled_down_and_halves_the_error():
    judge = rulings(2 * STRENGTH, 30_000, 0)
    results = [assist(rulings(STRENGTH, 500, seed), {"j": judge}) for seed in range(1, 7)]

    assert sum(squared_error(each.ratings) for each in results) < sum(squared_error(each.alone) for each in results) / 2
    assert np.mean([each.slopes["j"] for each in results]) == pytest.approx(0.5, abs=0.06)
    assert all(each.worth > 1.5 and each.ratings.rating.mean() == pytest.approx(1000) for each in results)


def test_of_several_judges_the_good_one_is_followed_even_if_it_missed_a_model():
    noise = np.random.default_rng(0).permutation(STRENGTH)
    judges = {"good": rulings(STRENGTH, 30_000, 1, models=11), "bad": rulings(noise, 30_000, 2)}
    result = assist(rulings(STRENGTH, 1500, 3), judges)

    assert result.slopes == pytest.approx({"good": 1, "bad": 0}, abs=0.2)
    assert abs(result.ratings.rating[-1] - TRUTH[-1]) < result.ratings.half_width[-1]


def test_a_favoured_model_is_flagged_and_stays_with_the_people():
    favoured = STRENGTH + 1.7 * (np.arange(12) == 4)
    result = assist(rulings(STRENGTH, 1500, 1), {"j": rulings(favoured, 30_000, 2)})

    assert list(result.parted) == ["m04"] and result.parted["m04"] < -200
    assert abs(result.ratings.rating[4] - result.alone.rating[4]) < 25


def test_a_model_with_verdicts_alone_is_provisional_and_the_least_sure():
    result = assist(rulings(STRENGTH, 2000, 1, models=11), {"j": rulings(STRENGTH, 30_000, 2)})
    row = next(row for row in result.ratings.table() if row["model"] == "m11")

    assert (row["votes"], row["provisional"], row["group"]) == (0, True, 1)
    assert row["lower"] < TRUTH[-1] < row["upper"]
    assert result.ratings.half_width[-1] > 1.5 * np.median(result.ratings.half_width)


@pytest.mark.parametrize(
    ("human", "judges", "reason"),
    [
        (rulings(STRENGTH, 300, 1, models=4), {"j": rulings(STRENGTH, 5000, 2, models=4)}, "takes 5 models"),
        (rulings(STRENGTH, 25, 1, models=5), {"j": rulings(STRENGTH, 5000, 2, models=5)}, "takes 30 votes"),
        (rulings(STRENGTH, 300, 1), {}, "no judge has ruled"),
        (rulings(STRENGTH, 5000, 1), {"j": rulings(0 * STRENGTH, 5000, 2)}, "next to nothing"),
    ],
)
def test_with_little_to_learn_it_gives_the_human_fit_and_says_why(human, judges, reason):
    result, plain = assist(human, judges).ratings, fit_bradley_terry(human)

    assert result.table() == plain.table() and reason in result.notes[0]


def test_a_judge_that_only_repeats_the_votes_adds_little():
    votes = replace(rulings(STRENGTH, 600, 1), prompt=np.arange(600))
    assert (assist(votes, {"echo": votes}).worth or 1) < 1.3


def test_on_real_votes_gpt4_is_worth_several_times_as_many_and_shuffled_verdicts_do_no_harm(reference):
    data = benchmark.read(reference / "arena_27k")
    good, shuffled = (benchmark.measure(data, benchmark.SCENARIOS[name], 50) for name in ("gpt-4", "Shuffled verdicts"))

    assert good["assisted"] <= good["alone"] / 3.5 and good["covered"] >= 0.92
    assert shuffled["assisted"] <= shuffled["alone"]
