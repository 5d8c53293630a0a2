"""Turns votes into a leaderboard as JSON, and reads conclusions from one. It needs no database."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from arena.errors import NotFound, Refused
from arena.text.translation import gettext, ngettext
from ratings import assistance
from ratings.options import ASSISTED, BoardOptions
from ratings.stats.assisted import Assisted, assist
from ratings.stats.comparisons import Comparisons, Floats
from ratings.stats.fitting import fit_bradley_terry, refit_over_time
from ratings.stats.online import MAX_K, run_elo
from ratings.stats.results import PROVISIONAL_BELOW, EloRatings, Gap, Ratings
from ratings.stats.style import FEATURES
from ratings.stats.sway import voter_sway

# Beyond this, a snapshot keeps no matrix of gaps, and a gap's interval comes from the two ratings' own.
MAX_MODELS_WITH_GAPS = 300
LISTED_NAMESAKES = 5

Board = dict[str, Any]


def build(
    votes: Comparisons,
    options: BoardOptions,
    hide: Collection[str] = (),
    *,
    history: bool = False,
    judges: Mapping[str, Comparisons] | None = None,
) -> Board:
    """What is only needed for plots and comparisons is under "details". `judges` are for an assisted board."""
    _check(options)
    board: Board = {
        "options": asdict(options),
        "votes": len(votes),
        "models": [],
        "notes": [],
        "clustered_by": {},
        "style": None,
        "assistance": None,
        "excluded": None,
        "details": {},
    }
    if not len(votes):
        if options.period:
            board["notes"].append(gettext("No votes fall in this period. Votes without a date are in none."))
        board["notes"] += [gettext("Judges can only assist people’s votes. Cast some at /review/.")] * (
            options.source == ASSISTED
        )
        return board
    if history or options.method == "elo":
        votes = votes.in_time_order()
    fit: Ratings | EloRatings
    if options.method == "elo":
        fit = run_elo(votes, options.k)
        over_time = fit.after, fit.history
    else:
        fit, assisted = _bradley_terry(votes, options, judges or {})
        if assisted:
            board["assistance"] = assistance.describe(assisted, judges or {})
        board |= {"notes": list(fit.notes), "clustered_by": fit.clustered_by, "style": _style(fit)}
        over_time = (
            refit_over_time(votes)
            if history and not (options.style_control or assisted)
            else ([], np.empty((0, len(fit.models))))
        )
    if fit.group.max() > 1:
        board["notes"].append(
            gettext(
                "The models fall into {group} groups that never met. Ratings compare only within a group.",
                group=fit.group.max(),
            )
        )
    board["notes"] += _namesakes(fit.models)
    board["models"] = fit.table(hide)
    position = {model: index for index, model in enumerate(fit.models)}
    sway = voter_sway(votes) if options.method == "bt" and not board["assistance"] else None
    for row in board["models"]:
        points = math.nan if sway is None else float(sway[position[row["model"]]])
        row["voter_sway"] = None if math.isnan(points) else points
    board["details"] = _details(votes, fit, over_time, [position[row["model"]] for row in board["models"]])
    return board


def _check(options: BoardOptions) -> None:
    if options.method == "elo" and options.style_control:
        raise Refused(gettext("Style control needs the Bradley-Terry method."))
    if options.method == "elo" and options.source == ASSISTED:
        raise Refused(gettext("Judges can assist only the Bradley-Terry method."))
    if options.judge and options.source != ASSISTED:
        raise Refused(
            "judge names the one that assists, so it needs the assisted source. For its own leaderboard, "
            "make it the source."
        )
    if options.daily_votes and not options.screen:
        raise Refused(gettext("A daily cap is a rule of screening, so it needs --screen."))
    if not 0 < options.k <= MAX_K:
        raise Refused(gettext("K must be above 0 and at most {max_k}.", max_k=MAX_K))


def _bradley_terry(
    votes: Comparisons, options: BoardOptions, judges: Mapping[str, Comparisons]
) -> tuple[Ratings, Assisted | None]:
    if options.style_control and (votes.style is None or not votes.style.any()):
        raise Refused(
            gettext("Style control needs the replies' text, and these votes have none in which the two differ.")
        )
    method: Any = options.intervals
    try:
        if options.source == ASSISTED:
            assisted = assist(votes, judges, method, options.seed)
            return assisted.ratings, assisted if assisted.worth else None
        return fit_bradley_terry(votes, method, seed=options.seed), None
    except ArithmeticError as error:
        raise Refused(gettext("{error} No ranking is better than a wrong one.", error=error)) from None


def _namesakes(models: list[str]) -> list[str]:
    first: dict[str, str] = {}
    return [
        gettext("{first} and {second} are counted as two models. Is one a misspelling?", first=other, second=model)
        for model in models
        if (other := first.setdefault(re.sub(r"[\s_-]", "", model.casefold()), model)) != model
    ][:LISTED_NAMESAKES]


def _style(fit: Ratings) -> list[dict[str, Any]] | None:
    rows = zip(FEATURES, fit.style.tolist(), fit.style_half_width.tolist(), strict=False)
    # A feature in which no two replies differ has only the prior to go on.
    return [
        {"feature": name, "points": points, "lower": points - margin, "upper": points + margin}
        for name, points, margin in rows
        if points
    ] or None


def _details(
    votes: Comparisons, fit: Ratings | EloRatings, over_time: tuple[list[int], Floats], order: list[int]
) -> dict[str, Any]:
    """Indices here are positions in the board's list of models."""
    counts = fit.counts[np.ix_(order, order)]
    first, second = np.nonzero(np.triu(counts.sum(axis=2)))
    after, history = over_time
    has_gaps = isinstance(fit, Ratings) and len(order) <= MAX_MODELS_WITH_GAPS
    return {
        # Two models, then the first one's losses, ties and wins.
        "records": np.column_stack([first, second, counts[first, second]]).tolist(),
        "gaps": fit.gap_half_width[np.ix_(order, order)].round(3).tolist() if has_gaps else None,  # type: ignore[union-attr]
        "after": after,
        "times": votes.tstamp[np.array(after, int) - 1].tolist()
        if votes.tstamp is not None and votes.is_dated
        else None,
        "history": [[None if math.isnan(x) else round(x, 1) for x in line] for line in history[:, order].T.tolist()],
    }


def standings(board: Board, scores: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Flat rows, with a column for each benchmark."""
    return [
        row | {f"score: {each['name']}": each["models"].get(row["model"], {}).get("value") for each in scores}
        for row in board["models"]
    ]


def position_of(board: Board, model: str) -> int:
    for index, row in enumerate(board["models"]):
        if row["model"] == model:
            return index
    raise NotFound(gettext("{model!r} is not on this leaderboard.", model=model))


def records_of(board: Board, index: int) -> dict[int, list[int]]:
    """A model's losses, ties and wins against each other one that it has met."""
    records = board["details"].get("records", [])
    return {j if i == index else i: record[:: 1 if i == index else -1] for i, j, *record in records if index in (i, j)}


def gap_between(board: Board, i: int, j: int) -> Gap | None:
    """None if the two cannot be compared."""
    first, second = board["models"][i], board["models"][j]
    if first["group"] != second["group"] or first["upper"] is None:
        return None
    own = math.hypot(first["upper"] - first["rating"], second["upper"] - second["rating"])
    gaps = board["details"]["gaps"]
    return Gap.of(first["rating"] - second["rating"], gaps[i][j] if gaps else own)


def compare(board: Board, first: str, second: str) -> dict[str, Any]:
    i, j = position_of(board, first), position_of(board, second)
    if i == j:
        raise Refused(gettext("Choose two different models."))
    if board["models"][i]["upper"] is None:
        raise Refused(gettext("Elo has no intervals. Compare models with the Bradley-Terry method."))
    gap = gap_between(board, i, j)
    losses, ties, wins = records_of(board, i).get(j, [0, 0, 0])
    return {
        "first": first,
        "second": second,
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "gap": gap and asdict(gap),
        "summary": _in_words(first, second, gap),
    }


def headline(board: Board) -> str:
    rows = board["models"]
    if len(rows) < 2 or rows[0]["upper"] is None:
        return ""
    settled = [index for index, row in enumerate(rows) if not row["provisional"] and row["group"] == rows[0]["group"]]
    if len(settled) < 2:
        needed = gettext(
            "That takes two models with {votes} votes each, and a win and a loss.", votes=PROVISIONAL_BELOW
        )
        return gettext("It is too early to name a leader.") + " " + needed
    first, second = settled[:2]
    gap = gap_between(board, first, second)
    words = _in_words(rows[first]["model"], rows[second]["model"], gap)
    if gap and gap.significant and rows[second]["upper"] >= rows[first]["lower"]:
        words += " " + gettext("The ranges of ranks are more cautious, and still overlap.")
    return gettext("Provisional models aside, {words}", words=words) if second > 1 else words


def _in_words(first: str, second: str, gap: Gap | None) -> str:
    if gap is None:
        return gettext(
            "{first} and {second} cannot be compared: no chain of battles links them.", first=first, second=second
        )
    if gap.votes_to_settle is None:
        return gettext("{first} and {second} are level. The votes cannot tell them apart.", first=first, second=second)
    leader, other = (first, second) if gap.points > 0 else (second, first)
    lead = gettext(
        "{leader} is {points:.0f} ± {margin:.0f} points ahead of {other}, "
        "and would be preferred {chance:.0%} of the time.",
        leader=leader,
        other=other,
        points=abs(gap.points),
        margin=gap.half_width,
        chance=max(gap.win_chance, 1 - gap.win_chance),
    )
    if gap.significant:
        return lead + " " + gettext("That is more than chance would explain.")
    return (
        lead
        + " "
        + ngettext(
            "That could be chance; if the gap holds, about one more vote between them would settle it.",
            "That could be chance; if the gap holds, about {count:,} more votes between them would settle it.",
            rounded(gap.votes_to_settle),
        )
    )


def rounded(votes: int) -> int:
    """To two figures, which is already more than such an estimate deserves."""
    return int(float(f"{votes:.2g}"))
