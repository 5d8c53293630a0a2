"""What a leaderboard says about its judges' assistance."""

from collections.abc import Mapping
from typing import Any

from ratings.stats.assisted import FEW_MODELS, MIN_WORTH, Assisted
from ratings.stats.comparisons import Comparisons


def describe(assisted: Assisted, judges: Mapping[str, Comparisons]) -> dict[str, Any]:
    alone, voted = assisted.alone, assisted.alone.counts.sum(axis=(1, 2)) > 0
    used = [{"judge": name, "verdicts": len(judges[name]), "slope": slope} for name, slope in assisted.slopes.items()]
    return {
        "worth": assisted.worth,
        "summary": _summary(assisted.worth or 1, int(alone.counts.sum()) // 2, int(voted.sum()), used),
        "warnings": [
            f"People and judges part on {model}: people rate it about {abs(points):.0f} points "
            f"{'higher' if points > 0 else 'lower'} than the judges imply. Give it more votes before relying on it."
            for model, points in assisted.parted.items()
        ]
        + _changed_leader(assisted),
        "judges": used,
        "models": {
            model: {
                "alone": float(alone.rating[index]) if voted[index] else None,
                "alone_half_width": float(alone.half_width[index]) if voted[index] else None,
                "parted": assisted.parted.get(model),
            }
            for index, model in enumerate(alone.models)
        },
    }


def _changed_leader(assisted: Assisted) -> list[str]:
    leader, by_votes = (each.table()[0]["model"] for each in (assisted.ratings, assisted.alone))
    warning = f"By people’s votes alone {by_votes} leads, not {leader}. A judge’s bias could be the reason."
    return [warning] * (leader != by_votes)


def _summary(worth: float, votes: int, models: int, judges: list[dict[str, Any]]) -> str:
    verdicts = " and ".join("{verdicts:,} verdicts by {judge}".format(**each) for each in judges)
    if worth < MIN_WORTH:
        return f"The {verdicts} add little to these {votes:,} votes."
    caution = f" With only {models} models that estimate is rough, and a judge’s bias is hard to detect." * (
        models < FEW_MODELS
    )
    return (
        f"With {verdicts}, these {votes:,} votes are worth about {worth:.1f} times as many, "
        f"going by how much the intervals narrow.{caution}"
    )
