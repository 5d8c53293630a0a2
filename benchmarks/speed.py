"""The statistics beside arena-rank and evalica, on 1.67 million votes.

python -m benchmarks.speed
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import evalica
import numpy as np
import pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset, PairDataset

from benchmarks.harness import TILTYARD, measure, reference, report
from ratings.stats import bradley_terry, elo

FEATURES = ["length", "headers", "lists", "bold"]
PEER_SCRIPT = """
import sys, pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset
data = PairDataset.from_pandas((pd.read_csv if sys.argv[1].endswith("csv") else pd.read_parquet)(sys.argv[1]))
result = BradleyTerry(len(data.competitors)).compute_ratings_and_cis(data)
print(pd.DataFrame({key: result[key].tolist() for key in ("ratings", "rating_lower")}, result["competitors"]))
"""


def best(run: Callable[[], object], times: int = 3) -> float:
    """The fastest of several runs, so that compiling and warming up count for nobody."""
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def race(task: str, ours: Callable[[], object], **peers: Callable[[], object]) -> None:
    our_time, times = best(ours), {name.replace("_", "-"): best(run) for name, run in peers.items()}
    listed = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items())
    report(task, f"{our_time:.3f} s", listed, f"{min(times.values()) / our_time:.1f}")


def with_arena_rank(votes: pd.DataFrame) -> dict:
    data = PairDataset.from_pandas(votes)
    result = BradleyTerry(len(data.competitors)).compute_ratings_and_cis(data)
    return {name: np.asarray(values) for name, values in result.items()}


def styled_with_arena_rank(votes: pd.DataFrame) -> dict:
    data = ContextualPairDataset.from_pandas(votes, FEATURES, reweighted=False)
    result = ContextualBradleyTerry(len(data.competitors), len(FEATURES), reg=0).compute_ratings_and_cis(data)
    return {name: np.asarray(values) for name, values in result.items()}


def with_style(votes: pd.DataFrame) -> pd.DataFrame:
    """The set has no text, so these features are drawn at random, leaning toward the winner."""
    lean = votes.winner.map({"model_a": 1, "model_b": -1}).fillna(0).to_numpy(float)
    noise = np.random.default_rng(0).normal(size=(len(votes), 4))
    return votes.assign(**dict(zip(FEATURES, np.tanh(noise + np.outer(lean, [0.2, 0.05, 0.08, 0.03])).T, strict=True)))


def check_answers(votes: pd.DataFrame, styled: pd.DataFrame) -> None:
    ours = bradley_terry(votes.model_a, votes.model_b, votes.winner)
    expected = pd.read_csv(reference("arena_1670k/expected.csv"), index_col="model").loc[ours.models]
    print(f"Ratings differ from expected.csv by at most {np.abs(ours.rating - expected.rating).max():.3f} points,")
    print(f"and half-widths by at most {np.abs(ours.half_width / expected.half_width_95 - 1).max():.2%}.")
    ours = bradley_terry(votes.model_a, votes.model_b, votes.winner, style=styled[FEATURES])
    peer = styled_with_arena_rank(styled)
    theirs = pd.Series(peer["ratings"], peer["competitors"])[ours.models]
    print(
        f"With style control they differ from arena-rank's by at most {np.abs(ours.rating - theirs).max():.2f} points."
    )


def check_export(folder: Path) -> None:
    env = {"TILTYARD_DATA_DIR": str(folder)}
    measure(*TILTYARD, "import_votes", reference("mt_bench/human.parquet"), "--dataset", "d", env=env)
    measure(*TILTYARD, "export_votes", folder / "out.parquet", "--dataset", "d", env=env)
    board = json.loads(measure(*TILTYARD, "leaderboard", "--dataset", "d", "--json", env=env).output)
    peer = with_arena_rank(pd.read_parquet(folder / "out.parquet"))
    theirs = dict(zip(peer["competitors"], peer["ratings"], strict=True))
    worst = max(abs(row["rating"] - theirs[row["model"]]) for row in board["models"])
    print(f"arena-rank reads our export of MT-Bench, and its ratings are within {worst:.2f} points of ours.\n")


def main(folder: Path) -> None:
    path = reference("arena_1670k/votes.parquet")
    votes = pd.read_parquet(path)
    styled = with_style(votes)
    check_answers(votes, styled)
    check_export(folder)
    columns = votes.model_a, votes.model_b, votes.winner
    lists = [column.tolist() for column in columns]
    # evalica takes its own enumeration, and making that is not timed.
    sides = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y}
    winners = [sides.get(each, evalica.Winner.Draw) for each in lists[2]]
    report("Task", "Tiltyard", "Peers", "Times faster")
    race(
        "Bradley-Terry with intervals, from pandas",
        lambda: bradley_terry(*columns).table(),
        arena_rank=lambda: with_arena_rank(votes),
        evalica=lambda: evalica.bradley_terry(*columns[:2], winners),
    )
    race(
        "The same from lists",
        lambda: bradley_terry(*lists).table(),
        evalica=lambda: evalica.bradley_terry(*lists[:2], winners),
    )
    race(
        "With style control",
        lambda: bradley_terry(*columns, style=styled[FEATURES]).table(),
        arena_rank=lambda: styled_with_arena_rank(styled),
    )
    race("Elo, from pandas", lambda: elo(*columns).table(), evalica=lambda: evalica.elo(*columns[:2], winners))
    race("Elo, from lists", lambda: elo(*lists).table(), evalica=lambda: evalica.elo(*lists[:2], winners))
    votes.to_csv(folder / "votes.csv", index=False)
    for file in (path, folder / "votes.csv"):
        race(
            f"`leaderboard votes{file.suffix}`",
            lambda file=file: measure(*TILTYARD, "leaderboard", file),
            arena_rank=lambda file=file: measure(sys.executable, "-c", PEER_SCRIPT, file),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
