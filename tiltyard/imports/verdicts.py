"""Stores judges' verdicts, joining the two orders of presentation wherever they come from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, Max, OuterRef

from arena.errors import Refused
from arena.formats.records import VerdictRecord, combined
from arena.models import Dataset, Import, Vote
from judges import versions
from judges.models import IMPORTED, RESERVED_NAMES, Judge, JudgeCall, Verdict
from judges.strategies.steps import FORWARD, REVERSE
from tiltyard.imports import bulk
from tiltyard.imports.battles import Placed

Subject = tuple[int, int, int]  # battle, version, and turn or 0 if the file states none


@dataclass(slots=True)
class _Known:
    id: int | None
    winner: str
    forward: str
    reverse: str


class VerdictWriter:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._versions: dict[str, int] = {}
        self._amended: dict[int, _Known] = {}
        self._moved: list[tuple[int, int]] = []

    def write(self, placed: Sequence[Placed], imported_by: Import, tally: Counter[str]) -> None:
        placed = [each for each in placed if each[0].verdicts]
        known = self._load({battle.id for _, battle, _ in placed if not battle.is_new})
        calls = []
        for record, battle, swapped in placed:
            for given in record.verdicts:
                given = given.mirrored() if swapped else given
                version = self._version(given.judge)
                subject = _subject(known, battle.id, version, record.turn)
                if subject not in known:
                    known[subject] = _Known(None, given.winner, given.forward, given.reverse)
                    replies = ((FORWARD, given.forward_reply), (REVERSE, given.reverse_reply))
                    calls += [(battle.id, version, record.turn or 1, *reply) for reply in replies if reply[1]]
                    tally.update(["verdicts", *["unjoinable"] * (record.question_id is None and not record.winner)])
                elif self._add_order(known[subject], given):
                    tally["second orders"] += 1
                elif not record.winner:
                    tally["known verdicts"] += 1
        rows = [
            (battle_id, version, turn or 1, bool(turn), verdict.winner, verdict.forward, verdict.reverse)
            for (battle_id, version, turn), verdict in known.items()
            if verdict.id is None
        ]
        names = ["battle", "version", "turn", "turn_stated", "winner", "forward", "reverse"]
        bulk.insert(Verdict, names, rows, dataset=self.dataset.pk, imported_by=imported_by.pk)
        bulk.insert(JudgeCall, ["battle", "version", "turn", "step", "reply"], calls, imported_by=imported_by.pk)

    def count_unmatched(self, imported_by: Import) -> int:
        voted = Vote.everything.filter(battle=OuterRef("battle"))
        return Verdict.everything.filter(~Exists(voted), imported_by=imported_by).count()

    def settle_turns(self) -> None:
        """A verdict from a file without turns is on the whole battle, so it goes with the last turn voted on."""
        last = Vote.everything.filter(battle=OuterRef("battle")).values("battle").annotate(last=Max("turn"))
        loose = Verdict.everything.filter(dataset=self.dataset, turn_stated=False).annotate(last=last.values("last"))
        taken = Verdict.everything.filter(battle=OuterRef("battle"), version=OuterRef("version"), turn_stated=True)
        self._moved = list(loose.filter(~Exists(taken), last__gt=F("turn")).values_list("last", "pk"))

    def commit(self) -> None:
        amended = ((each.winner, each.forward, each.reverse, pk) for pk, each in self._amended.items())
        bulk.update(Verdict, ["winner", "forward", "reverse"], amended)
        bulk.update(Verdict, ["turn"], self._moved)

    def _load(self, battle_ids: set[int]) -> dict[Subject, _Known]:
        fields = "battle", "version", "turn", "turn_stated", "pk", "winner", "forward", "reverse"
        known = {}
        for row in Verdict.everything.filter(battle__in=battle_ids).values_list(*fields):
            verdict = known[row[0], row[1], row[2]] = self._amended.get(row[4]) or _Known(*row[4:])
            if not row[3]:
                known[row[0], row[1], 0] = verdict
        return known

    def _add_order(self, verdict: _Known, given: VerdictRecord) -> bool:
        """The first given in each order stands, and a combined verdict takes no more."""
        orders = verdict.forward or given.forward, verdict.reverse or given.reverse
        if not (verdict.forward or verdict.reverse) or orders == (verdict.forward, verdict.reverse):
            return False
        verdict.winner, verdict.forward, verdict.reverse = combined(*orders), *orders
        if verdict.id:
            self._amended[verdict.id] = verdict
        return True

    def _version(self, name: str) -> int:
        if name not in self._versions:
            if name in RESERVED_NAMES:
                raise Refused(f"A judge cannot be named {name!r}. Choose another name with --judge.")
            judge, _ = Judge.objects.get_or_create(name=name, defaults={"active": False})
            self._versions[name] = versions.version_with(judge, IMPORTED).pk
        return self._versions[name]


def _subject(known: dict[Subject, _Known], battle_id: int, version: int, turn: int | None) -> Subject:
    # A verdict without a turn is stored at turn 1 to begin with, so the two cannot both exist.
    if turn in (None, 1) and (battle_id, version, 0 if turn else 1) in known:
        return battle_id, version, 0 if turn else 1
    return battle_id, version, turn or 0
