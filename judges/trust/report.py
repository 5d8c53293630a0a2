"""The trust report on a dataset's judges, from its current votes and verdicts."""

import math
import statistics
from itertools import combinations
from typing import Any

import numpy as np
from django.db.models import Count, Sum

from arena.models import Dataset
from arena.text import languages
from judges import versions
from judges.models import Exam, JudgeCall, JudgeJob
from judges.trust import biases, findings, rankings
from judges.trust.evidence import Bench, People, items_of, look_up, prompts_of
from ratings.stats import agreement, rates
from ratings.stats.comparisons import MISSING, TIE, Ints
from ratings.stats.intervals import Z_95

LISTED_SLICES = 8
TIMED_CALLS = 2000
GAPS = {"under 50 points": (0, 50), "50 to 150 points": (50, 150), "over 150 points": (150, math.inf)}


def compute(dataset: Dataset, turn: int | None = None, voters: str | None = None) -> dict[str, Any]:
    people = People(dataset, turn, voters)
    benches = [Bench(people, name, version) for name, version in versions.with_verdicts(dataset).items()]
    longer = people.longer * (people.votes["outcome"] - TIE)
    return {
        "votes": len(people.votes),
        "humans": agreement.within(people.items, people.votes["outcome"], prompts_of(people.votes)),
        "longer_reply": agreement.share(longer > 0, longer != 0, [prompts_of(people.votes), people.votes["voter"]]),
        "judges": [_judge(bench) for bench in benches],
        "pairs": [_pair(*both) for both in combinations(benches, 2)],
    }


def _judge(bench: Bench) -> dict[str, Any]:
    human, judge = bench.as_voters_saw()
    kappa, position = agreement.kappa(human, judge, bench.ids), biases.position(bench)
    decisive, family = human != TIE, bench.version.judge.family_name
    report = {
        "judge": bench.name,
        "verdicts": len(bench.verdicts),
        **agreement.between(human, judge, bench.ids),
        **dict(zip(("kappa", "kappa_lower", "kappa_upper"), kappa or [None] * 3, strict=True)),
        "decisive_accuracy": float(1 - np.abs(human - judge)[decisive].mean() / 2) if decisive.any() else None,
        "first_position_rate": position["first"]["rate"],
        "order_consistency": position["consistency"]["rate"],
        "confusion": agreement.confusion(human, judge)[::-1, ::-1].tolist(),
        "beside_humans": _beside_humans(bench),
        "position": position,
        "length": biases.preference(bench, bench.people.longer),
        "family_name": family,
        "family": None if bench.version.judge.is_composite else biases.preference(bench, bench.people.side_of(family)),
        "slices": _slices(bench),
        "leaderboard": rankings.compare(bench),
        "held_out": int(bench.held_out.sum()),
        "strategy": bench.version.kind,
        "weights": bench.version.learned.get("weights"),
        "exams": [{"name": each.name, **each.result} for each in Exam.objects.filter(version=bench.version)],
        **_running(bench),
    }
    return {**report, "findings": findings.of(report)}


def _beside_humans(bench: Bench) -> dict[str, agreement.Share] | None:
    """Judge and people on the very same battles: those that it ruled on and that have two votes."""
    items = bench.people.items[bench.scored]
    _, index, votes = np.unique(items, return_inverse=True, return_counts=True)
    shared = votes[index] > 1
    ids = [each[shared] for each in bench.ids]
    both = {
        "judge": agreement.between(bench.human[shared], bench.judge[shared], ids)["without_ties"],
        "humans": agreement.within(items[shared], bench.human[shared], ids[0])["without_ties"],
    }
    return both if all(each["total"] >= biases.MIN_VOTES for each in both.values()) else None


def _slices(bench: Bench) -> dict[str, list[dict[str, Any]]]:
    if not bench.scored.any():
        return {}
    turn, gap = bench.people.votes["turn"][bench.scored], np.abs(bench.people.gap[bench.scored])
    masks: dict[str, dict[str, Ints]] = {}
    for kind, (names, codes) in bench.people.labels.items():
        codes = codes[bench.scored]
        commonest = np.argsort(-np.bincount(codes[codes != MISSING], minlength=len(names)), kind="stable")[
            :LISTED_SLICES
        ]
        masks[kind] = {languages.name_of(names[i]) if kind == "language" else names[i]: codes == i for i in commonest}
    masks["turn"] = {"1": turn == 1, "2": turn == 2, "3 and later": turn > 2}
    masks["rating_gap"] = {name: (gap >= low) & (gap < high) for name, (low, high) in GAPS.items()}
    return {
        kind: [
            {
                "slice": name,
                **agreement.between(bench.human[mask], bench.judge[mask], [each[mask] for each in bench.ids]),
            }
            for name, mask in parts.items()
            if mask.any()
        ]
        for kind, parts in masks.items()
    }


def _running(bench: Bench) -> dict[str, Any]:
    scope = {"battle__dataset": bench.people.dataset, "version": bench.version}
    failed = dict(JudgeJob.objects.filter(**scope).values_list("failure").annotate(Count("pk")))
    calls = JudgeCall.objects.filter(**scope, reused=False)
    seconds = list(calls.exclude(seconds=None).order_by("-pk").values_list("seconds", flat=True)[:TIMED_CALLS])
    return {
        "failures": {failure: failed.get(failure, 0) for failure in JudgeJob.Failure.values},
        **calls.aggregate(calls=Count("pk"), cost=Sum("cost")),
        "median_seconds": statistics.median(seconds) if seconds else None,  # type: ignore[type-var]
    }


def _pair(first: Bench, second: Bench) -> dict[str, Any]:
    theirs = look_up(items_of(second.verdicts), second.verdicts["outcome"], items_of(first.verdicts), MISSING)
    both = theirs != MISSING
    between = agreement.between(first.verdicts["outcome"][both], theirs[both], [prompts_of(first.verdicts)[both]])
    return {"first": first.name, "second": second.name, **between, "paired": _paired_test(first, second)}


def _paired_test(first: Bench, second: Bench) -> dict[str, Any] | None:
    """Which agrees with people more, ties included, on the votes that both are scored on: McNemar's test, clustered."""
    both = first.scored & second.scored
    if both.sum() < biases.MIN_VOTES:
        return None
    right = [(bench.ruling == bench.people.votes["outcome"])[both] * 1.0 for bench in (first, second)]
    difference = rates.mean(right[0] - right[1], first.people.ids(both))
    error = max((difference.upper - difference.value) / Z_95, 1 / both.sum())
    p_value = math.erfc(abs(difference.value) / error / math.sqrt(2))
    return {
        "votes": int(both.sum()),
        "difference": difference._asdict(),
        "p_value": p_value,
        "better": (first if difference.value > 0 else second).name if p_value < 0.05 else None,
    }
