"""The votes and verdicts that a trust report rests on, as aligned columns."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Q

from arena.errors import Refused
from arena.models import Battle, ChatModel, Dataset, Turn, Voter
from judges import versions
from judges.models import JudgeVersion
from ratings import columns, dataset_votes, sources
from ratings.dataset_votes import item
from ratings.stats.comparisons import A_WINS, MISSING, POINTS_PER_LOGIT, Floats, Ints
from ratings.stats.likelihood import Design, maximise


def items_of(rows: columns.Rows) -> Ints:
    return item(rows["battle"], rows["turn"])


def prompts_of(rows: columns.Rows) -> Ints:
    """Votes on one battle share its prompt, even when nothing says what that was."""
    return np.where(rows["prompt"] == MISSING, rows["battle"], rows["prompt"])


def look_up(keys: Ints, values: Ints, wanted: Ints, default: int) -> Ints:
    order = np.argsort(keys)
    place = np.searchsorted(keys[order], wanted)
    found = np.append(keys[order], -1)[place] == wanted
    return np.where(found, np.append(values[order], default)[place], default)


class People:
    """A dataset's votes, and what is known about the battle of each. Every column is (votes,)."""

    def __init__(self, dataset: Dataset, turn: int | None, voters: str | None) -> None:
        self.dataset, self.turn = dataset, turn
        self.votes = self.of_turn(columns.counted(sources.human(dataset)))
        if voters:
            self.votes = columns.where(self.votes, np.isin(self.votes["voter"], _matching_voters(dataset, voters)))
        self.items = items_of(self.votes)

    def of_turn(self, rows: columns.Rows) -> columns.Rows:
        return columns.where(rows, rows["turn"] == self.turn) if self.turn else rows

    def ids(self, mask: Ints) -> list[Ints]:
        rows = columns.where(self.votes, mask)
        return [prompts_of(rows), rows["voter"]]

    @cached_property
    def longer(self) -> Ints:
        """1 where A's reply at the voted turn is the longer, -1 where B's is, and 0 if equal or unknown."""
        turns = Turn.objects.filter(battle__dataset=self.dataset, discarded=False)
        found = np.array(
            list(turns.values_list("battle", "number", "reply_a__length", "reply_b__length")), "i8"
        ).reshape(-1, 4)
        return look_up(item(found[:, 0], found[:, 1]), np.sign(found[:, 2] - found[:, 3]), self.items, 0)

    @cached_property
    def gap(self) -> Floats:
        """A's rating less B's, in points, from these votes."""
        votes = dataset_votes.numbered(self.votes)
        strength = maximise(Design.of_counts(votes.counts)).theta
        return POINTS_PER_LOGIT * (strength[votes.a] - strength[votes.b])

    @cached_property
    def labels(self) -> dict[str, tuple[list[str], Ints]]:
        """For category and language: the names, and an index into them or MISSING."""
        battles = Battle.objects.filter(~Q(language="", category=""), dataset=self.dataset)
        rows: list[Any] = list(battles.values_list("pk", "category", "language"))
        found = {}
        for column, kind in enumerate(("category", "language"), 1):
            names = {name: code for code, name in enumerate(sorted({row[column] for row in rows} - {""}))}
            keys, codes = np.array([(row[0], names.get(row[column], MISSING)) for row in rows], "i8").reshape(-1, 2).T
            found[kind] = list(names), look_up(keys, codes, self.votes["battle"], MISSING)
        return found

    def side_of(self, family: str) -> Ints:
        """1 where only A is of this family, -1 where only B is, and otherwise 0."""
        kin = [model.pk for model in ChatModel.objects.all() if model.family_name == family]
        return np.isin(self.votes["a"], kin).astype(int) - np.isin(self.votes["b"], kin)


@dataclass
class Bench:
    """One judge beside the people."""

    people: People
    name: str
    version: JudgeVersion

    @cached_property
    def verdicts(self) -> columns.Rows:
        return self.people.of_turn(columns.counted(versions.as_source(self.people.dataset, self.version)))

    @cached_property
    def ruling(self) -> Ints:
        """(votes,) the judge's outcome, or MISSING where it has none or learned from the battle."""
        found = look_up(items_of(self.verdicts), self.verdicts["outcome"], self.people.items, MISSING)
        return np.where(self.held_out, MISSING, found)

    @cached_property
    def held_out(self) -> Ints:
        """(votes,) whether the judge learned from this battle, or from an example with its prompt."""
        votes, learned = self.people.votes, self.version.learned
        return np.isin(votes["battle"], learned.get("battles", [])) | np.isin(
            votes["prompt"], learned.get("prompts", [])
        )

    @cached_property
    def scored(self) -> Ints:
        """(votes,) whether the vote is set against a verdict. The columns below have only those votes."""
        return self.ruling != MISSING

    @cached_property
    def ids(self) -> list[Ints]:
        return self.people.ids(self.scored)

    @cached_property
    def human(self) -> Ints:
        return self.people.votes["outcome"][self.scored].astype(int)

    @cached_property
    def judge(self) -> Ints:
        return self.ruling[self.scored].astype(int)

    def as_voters_saw(self) -> tuple[Ints, Ints]:
        swapped = self.people.votes["swapped"][self.scored]
        return np.where(swapped, A_WINS - self.human, self.human), np.where(swapped, A_WINS - self.judge, self.judge)


def _matching_voters(dataset: Dataset, pattern: str) -> list[int]:
    everyone = Voter.objects.filter(dataset=dataset).values_list("pk", "name")
    if matching := [pk for pk, name in everyone.iterator() if fnmatchcase(name, pattern)]:
        return matching
    raise Refused(f"No voter in {dataset} matches {pattern!r}. Try a pattern such as 'expert_*'.")
