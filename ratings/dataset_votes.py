"""A slice of a dataset's rulings, ready for a fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from arena.models import Battle, ChatModel, Dataset, Turn
from arena.text import languages
from ratings import columns, sources
from ratings.options import BoardOptions
from ratings.stats.comparisons import Comparisons, Floats, Ints
from ratings.stats.style import FEATURES, contrast


def read(dataset: Dataset, options: BoardOptions, without: Ints | None = None) -> Comparisons:
    rows = _sliced(columns.counted(sources.named(dataset, options.source)), dataset, options)
    if without is not None:
        rows = columns.where(rows, ~np.isin(rows["id"], without))
    votes = replace(numbered(rows), style=style_of(dataset, rows) if options.style_control else None)
    distinct = votes.a != votes.b
    return (votes if distinct.all() else votes.rows(distinct)).only_seen()


def numbered(rows: columns.Rows) -> Comparisons:
    """One for each row, over every model that the site knows."""
    # Keys can be far apart, so models are numbered afresh. An alias gets the number of its model.
    catalog = list(ChatModel.objects.values_list("pk", "alias_of", "name"))
    number = {pk: index for index, (pk, _, _) in enumerate(catalog)}
    rated_as = np.zeros(max(number, default=0) + 1, np.int32)
    rated_as[list(number)] = [number[alias_of or pk] for pk, alias_of, _ in catalog]
    return Comparisons(
        [name for _, _, name in catalog],
        rated_as[rows["a"]],
        rated_as[rows["b"]],
        *(np.ascontiguousarray(rows[name]) for name in ("outcome", "voter", "prompt")),
        tstamp=np.ascontiguousarray(rows["tstamp"]),  # type: ignore[misc]
    )


def item(battle: Any, turn: Any) -> Any:
    """One number for a battle and a turn of it, or a column of them."""
    return battle << 16 | turn


def _sliced(rows: columns.Rows, dataset: Dataset, options: BoardOptions) -> columns.Rows:
    if not options.is_sliced:
        return rows
    keep = np.ones(len(rows), bool)
    wanted = {"language": languages.code_of(options.language), "category": options.category.casefold()}
    if wanted := {name: value for name, value in wanted.items() if value}:
        battles = Battle.objects.filter(dataset=dataset, **wanted).values_list("pk", flat=True)
        keep &= np.isin(rows["battle"], np.fromiter(battles.iterator(10_000), "i8"))
    if options.turns:
        keep &= (rows["turn"] > 1) == (options.turns == "multi")
    if options.period:
        keep &= (rows["tstamp"] >= options.period[0]) & (rows["tstamp"] <= options.period[1])
    return columns.where(rows, keep)


def style_of(dataset: Dataset, rows: columns.Rows) -> Floats:
    """(rulings, features) contrasts over each conversation up to the turn ruled on; 0 where there is no text."""
    counts = [f"reply_{side}__{feature}" for side in "ab" for feature in FEATURES]
    turns = Turn.objects.filter(battle__dataset=dataset, discarded=False).order_by("battle", "number")
    found = np.array(list(turns.values_list("battle", "number", *counts)), "i8").reshape(-1, 2 + len(counts))
    items = item(found[:, 0], found[:, 1])
    running = np.cumsum(np.vstack([np.zeros(len(counts), "i8"), found[:, 2:]]), axis=0)
    first, last = (
        np.searchsorted(items, item(rows["battle"], turn), "right") for turn in (0 * rows["turn"], rows["turn"])
    )
    return contrast(*np.split(running[last] - running[first], 2, axis=1))
