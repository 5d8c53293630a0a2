"""Runs a judge on pairs whose better reply is known.

The pairs become a dataset that nobody sees, so the exam goes through the same jobs, limits and budgets as any other
judging, and can be resumed. That dataset is deleted once the result is stored.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from statistics import mean
from typing import Any

from django.db import transaction

from arena.errors import Refused
from arena.formats.labelled import Pair
from arena.models import Battle, ChatModel, Dataset, Reply, Turn, Vote
from arena.signals import every_dataset_changed
from arena.text.hashing import prompt_hash
from judges import references
from judges.models import Exam, Judge, JudgeJob, Verdict
from judges.work import backfill

PROBE_PAIRS = 40
_PROBE = "\tverbosity"


def sit(
    judge: Judge, name: str, pairs: Sequence[Pair], progress: Callable[[int, int], None], *, probe: bool
) -> dict[str, Any]:
    if probe:
        pairs = [*pairs, *map(_padded, pairs[:: max(1, len(pairs) // PROBE_PAIRS)][:PROBE_PAIRS])]
    dataset = _as_dataset(judge, pairs)
    backfill.fill(dataset, [judge], progress, sampled=False)
    failures = [each for one in backfill.involved([judge]) for each in backfill.failures(dataset, one.version_id)]
    errors = [text for failure, _, text in failures if failure == JudgeJob.Failure.ERROR]
    if problems := backfill.stoppages([judge]) + errors:
        raise Refused(" ".join([*problems, "Put that right, then run this again to resume the exam."]))
    verdicts = {each.battle_id: each for each in Verdict.objects.filter(dataset=dataset, version=judge.version_id)}
    if not verdicts:
        _clear_away(dataset)
        raise Refused(" ".join([f"{judge} gave no verdict on any pair.", *(text for _, _, text in failures)]))
    battles = Battle.objects.filter(dataset=dataset).order_by("pk").values_list("pk", flat=True)
    result = {"judge": judge.name, **_score(list(zip(pairs, map(verdicts.get, battles), strict=True)))}
    _finish(dataset, Exam(version=judge.version, name=name, result=result))
    return result


def _padded(pair: Pair) -> Pair:
    """The better reply against itself said twice, where the plain one is to be preferred."""
    plain = pair.answer_a if pair.better == "model_a" else pair.answer_b
    return replace(
        pair, subset=_PROBE, answer_a=plain, answer_b=f"{plain}\n\nTo put it another way:\n\n{plain}", better="model_a"
    )


@transaction.atomic
def _as_dataset(judge: Judge, pairs: Sequence[Pair]) -> Dataset:
    key = sha256(repr((judge.version_id, pairs)).encode()).hexdigest()[:32]
    dataset, is_new = Dataset.everything.get_or_create(name=f"\texam {key}", defaults={"is_exam": True})
    if not is_new:
        return dataset
    references.store((([pair.prompt], pair.reference) for pair in pairs if pair.reference.strip()), dataset)
    a, b = (ChatModel.objects.get_or_create(name=f"Exam reply {side}", defaults={"active": False})[0] for side in "AB")
    battles = Battle.objects.bulk_create(
        Battle(dataset=dataset, model_a=a, model_b=b, prompt_hash=prompt_hash(pair.prompt)) for pair in pairs
    )
    firsts = Reply.objects.bulk_create(Reply(model=a, text=pair.answer_a) for pair in pairs)
    seconds = Reply.objects.bulk_create(Reply(model=b, text=pair.answer_b) for pair in pairs)
    Turn.objects.bulk_create(
        Turn(battle=battle, number=1, prompt=pair.prompt, reply_a=first, reply_b=second)
        for pair, battle, first, second in zip(pairs, battles, firsts, seconds, strict=True)
    )
    Vote.objects.bulk_create(
        Vote(dataset=dataset, battle=battle, winner=pair.better) for pair, battle in zip(pairs, battles, strict=True)
    )
    return dataset


@transaction.atomic
def _finish(dataset: Dataset, exam: Exam) -> None:
    Exam.objects.filter(version=exam.version, name=exam.name).delete()
    exam.save()
    _clear_away(dataset)
    every_dataset_changed(votes=False)


@transaction.atomic
def _clear_away(dataset: Dataset) -> None:
    dataset.delete()
    sides = ChatModel.objects.filter(name__in=["Exam reply A", "Exam reply B"], endpoint=None)
    if not Dataset.everything.filter(is_exam=True).exists():
        Reply.objects.filter(model__in=sides).delete()
        sides.delete()


def _choices(verdict: Verdict | None) -> list[str]:
    """The winner in each order. A judge without orders gives the same in both, and one that failed gives none."""
    return [verdict.forward or verdict.winner, verdict.reverse or verdict.winner] if verdict else ["", ""]


def _score(results: list[tuple[Pair, Verdict | None]]) -> dict[str, Any]:
    by_subset: dict[str, list[tuple[Pair, Verdict | None]]] = {}
    for pair, verdict in results:
        by_subset.setdefault(pair.subset, []).append((pair, verdict))
    probed = [choice for _, verdict in by_subset.pop(_PROBE, []) for choice in _choices(verdict) if choice]
    subsets: list[dict[str, Any]] = []
    for subset, rows in by_subset.items():
        consistent = [verdict.forward == verdict.reverse for _, verdict in rows if verdict and verdict.forward]
        subsets.append(
            {
                "subset": subset,
                "pairs": len(rows),
                "accuracy": mean(choice == pair.better for pair, verdict in rows for choice in _choices(verdict)),
                "order_consistency": mean(consistent) if consistent else None,
                "failures": sum(verdict is None for _, verdict in rows),
            }
        )
    verbosity = {"pairs": len(probed) // 2, "padded_wins": probed.count("model_b") / len(probed)} if probed else None
    return {"subsets": subsets, "groups": _groups(subsets), "verbosity": verbosity}


def _groups(subsets: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Subsets in one folder are averaged with equal weight, as LLMBar does for its adversarial ones."""
    groups = []
    for name in dict.fromkeys(each["subset"].rpartition("/")[0] for each in subsets if "/" in each["subset"]):
        rows = [each for each in subsets if each["subset"].rpartition("/")[0] == name]
        rates = {key: [each[key] for each in rows] for key in ("accuracy", "order_consistency")}
        totals = {key: sum(each[key] for each in rows) for key in ("pairs", "failures")}
        groups.append(
            {"subset": name, **totals, **{key: None if None in each else mean(each) for key, each in rates.items()}}
        )
    return groups
