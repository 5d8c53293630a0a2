"""The leaderboard that a judge would give, against the people's on the same battles."""

from dataclasses import replace
from typing import Any

import numpy as np

from judges.trust.biases import MIN_VOTES
from judges.trust.evidence import Bench
from ratings import columns, dataset_votes
from ratings.stats.fitting import fit_bradley_terry
from ratings.stats.ranks import spearman

LISTED = 3


def compare(bench: Bench) -> dict[str, Any] | None:
    votes = dataset_votes.numbered(columns.where(bench.people.votes, bench.scored))
    distinct = votes.a != votes.b
    if not distinct.any():
        return None
    human, judge = (
        fit_bradley_terry(replace(votes, outcome=outcome, voter=None, prompt=None).rows(distinct).only_seen())
        for outcome in (bench.human, bench.judge)
    )
    main = np.flatnonzero(human.group == 1)
    x, y, seen = human.rating[main], judge.rating[main], human.counts.sum(axis=(1, 2))[main]
    # A judge that only stretches the scale misjudges nobody, so its ratings are first given the people's spread.
    error = (y - y.mean()) * (x.std() / y.std() if y.std() > 1e-6 else 0) - (x - x.mean())
    ranks = [1 + (each[None, :] > each[:, None] + 1e-6).sum(axis=1) for each in (x, y)]
    models = [
        {
            "model": human.models[index],
            "human_rating": float(x[i]),
            "judge_rating": float(y[i]),
            "human_rank": int(ranks[0][i]),
            "judge_rank": int(ranks[1][i]),
            "overrated_by": float(error[i]),
        }
        for i, index in enumerate(main)
    ]
    beyond_noise = np.flatnonzero((seen >= MIN_VOTES) & (np.abs(error) > human.half_width[main]))
    worst = sorted(beyond_noise, key=lambda i: -abs(error[i]))[:LISTED]
    return {"spearman": spearman(x, y), "models": models, "misjudged": [models[i] for i in worst]}
