"""The judge-assisted ratings on random draws of arena_27k's votes, beside the same votes alone.

python -m benchmarks.assisted [DRAWS]
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arena.formats.reader import VoteFile
from benchmarks.harness import reference, report
from benchmarks.simulations import sigmoid
from ratings import file_votes
from ratings.options import BoardOptions
from ratings.stats.assisted import assist
from ratings.stats.comparisons import A_WINS, B_WINS, POINTS_PER_LOGIT, Comparisons
from ratings.stats.fitting import fit_bradley_terry

FAVOUR = 200


@dataclass(frozen=True)
class Scenario:
    judges: tuple[str, ...] = ("gpt-4",)
    votes: int = 1000
    models: int = 20
    voted_only: bool = False


SCENARIOS = {
    "gpt-4": Scenario(),
    "gpt-3.5": Scenario(("gpt-3.5",)),
    "Shuffled verdicts": Scenario(("shuffled",)),
    "gpt-4 and gpt-3.5": Scenario(("gpt-4", "gpt-3.5")),
    **{
        f"{title}, {votes:,} votes": Scenario((judge,), votes)
        for votes in (250, 4000)
        for title, judge in (("gpt-4", "gpt-4"), ("gpt-3.5", "gpt-3.5"), ("Shuffled verdicts", "shuffled"))
    },
    f"gpt-4, favouring one model by {FAVOUR} points": Scenario(("favouring",)),
    "gpt-4 on the voted battles only": Scenario(voted_only=True),
    "gpt-4, 5 models and 200 votes": Scenario(votes=200, models=5),
    "Shuffled verdicts, 5 models and 200 votes": Scenario(("shuffled",), votes=200, models=5),
}


def read(folder: Path) -> dict[str, Comparisons]:
    names = ("human", "gpt-4", "gpt-3.5")
    return {name: file_votes.read(VoteFile(folder / f"{name}.jsonl.gz"), BoardOptions()) for name in names}


def favouring(verdicts: Comparisons, model: int, random: np.random.Generator) -> Comparisons:
    """Turn just enough of the model's verdicts into wins to raise it by FAVOUR points against each rival."""
    rating = fit_bradley_terry(replace(verdicts, prompt=None)).rating
    lead = rating[model] - rating[np.where(verdicts.a == model, verdicts.b, verdicts.a)]
    before, after = sigmoid(lead / POINTS_PER_LOGIT), sigmoid((lead + FAVOUR) / POINTS_PER_LOGIT)
    turned = random.random(len(verdicts)) < (after - before) / (1 - before)
    outcome = np.select(
        [turned & (verdicts.a == model), turned & (verdicts.b == model)], [A_WINS, B_WINS], verdicts.outcome
    )
    return replace(verdicts, outcome=outcome)


def draw(data: dict[str, Comparisons], scenario: Scenario, random: np.random.Generator) -> dict[str, float]:
    kept = random.choice(len(data["human"].models), scenario.models, replace=False)
    among = {name: each.rows(np.isin(each.a, kept) & np.isin(each.b, kept)).only_seen() for name, each in data.items()}
    everyone, favoured = among["human"], int(random.integers(scenario.models))
    if len(everyone) < 3 * scenario.votes or len(everyone.models) < scenario.models:
        return draw(data, scenario, random)  # Too few votes among these models to stand for the truth.
    votes = everyone.rows(random.choice(len(everyone), scenario.votes, replace=False))
    among["shuffled"] = replace(among["gpt-4"], outcome=random.permutation(among["gpt-4"].outcome))
    if "favouring" in scenario.judges:
        among["favouring"] = favouring(among["gpt-4"], favoured, random)
    judges = {name: among[name] for name in scenario.judges}
    if scenario.voted_only:
        judges = {name: each.rows(np.isin(each.prompt, votes.prompt)) for name, each in judges.items()}

    truth, result = fit_bradley_terry(replace(everyone, prompt=None)).rating, assist(votes, judges)
    error, error_alone = result.ratings.rating - truth, result.alone.rating - truth
    return {
        "alone": np.mean(error_alone**2),
        "assisted": np.mean(error**2),
        "covered": np.mean(np.abs(error) <= result.ratings.half_width),
        "claimed": result.worth or 1,
        "flags": len(result.parted),
        "moved": error[favoured] - error_alone[favoured],
        "caught": everyone.models[favoured] in result.parted,
    }


def measure(data: dict[str, Comparisons], scenario: Scenario, draws: int) -> dict[str, float]:
    results = [draw(data, scenario, np.random.default_rng(seed)) for seed in range(draws)]
    return {name: float(np.mean([each[name] for each in results])) for name in results[0]}


def main(draws: int) -> None:
    data = read(reference("arena_27k"))
    report("Judges", "RMS error alone", "Assisted", "Worth", "Claimed", "Coverage", "Models flagged")
    for title, scenario in SCENARIOS.items():
        mean = measure(data, scenario, draws)
        errors = (f"{mean[name] ** 0.5:.1f}" for name in ("alone", "assisted"))
        worth = f"{mean['alone'] / mean['assisted']:.2f}", f"{mean['claimed']:.2f}"
        report(title, *errors, *worth, f"{mean['covered']:.1%}", f"{mean['flags']:.2f}")
        if "favouring" in scenario.judges:
            report(f"The favoured model moved by {mean['moved']:.0f} points, and was flagged in {mean['caught']:.0%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
