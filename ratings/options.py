"""What defines a leaderboard, whether its votes come from a dataset or a file."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from arena.text import languages
from ratings.stats.online import DEFAULT_K

HUMAN, ASSISTED = "human", "assisted"
METHODS = {"bt": "Bradley-Terry", "elo": "Elo"}
INTERVALS = {"sandwich": "Sandwich", "bootstrap": "Bootstrap"}
TURNS = {"single": "First turn", "multi": "Later turns"}


def period_of(since: date | str | None, until: date | str | None) -> tuple[float, float] | None:
    """From the start of one day to the end of another, in UTC, as Unix times."""
    if not (since or until):
        return None
    first, last = date.fromisoformat(str(since or "0001-01-02")), date.fromisoformat(str(until or "9999-12-30"))
    return datetime.combine(first, time.min, UTC).timestamp(), datetime.combine(last, time.max, UTC).timestamp()


@dataclass(frozen=True)
class BoardOptions:
    method: str = "bt"
    source: str = HUMAN
    judge: str = ""  # The one that assists; all of them by default.
    style_control: bool = False
    intervals: str = "sandwich"
    seed: int = 0
    k: float = DEFAULT_K
    language: str = ""
    category: str = ""
    turns: str = ""
    since: str = ""  # an ISO date, as is `until`
    until: str = ""
    hide_retired: bool = False
    screen: bool = False
    daily_cap: int = 0  # With `screen`.

    @property
    def is_sliced(self) -> bool:
        return bool(self.language or self.category or self.turns or self.since or self.until)

    @property
    def period(self) -> tuple[float, float] | None:
        return period_of(self.since, self.until)

    def describe(self) -> str:
        method = (
            f"online Elo with K = {self.k:g}"
            if self.method == "elo"
            else f"Bradley-Terry with {self.intervals} intervals"
        )
        parts = [
            {HUMAN: "People’s votes", ASSISTED: f"People’s votes assisted by {self.judge or 'the judges'}"}.get(
                self.source, f"Verdicts by {self.source}"
            ),
            method + f" (seed {self.seed})" * (self.method == "bt" and self.intervals == "bootstrap"),
            self.style_control and "style controlled",
            self.language and f"in {languages.name_of(languages.code_of(self.language))}",
            self.category and f"category {self.category}",
            self.turns and TURNS[self.turns].lower(),
            self.since and f"from {self.since}",
            self.until and f"until {self.until}",
            self.hide_retired and "retired models hidden",
        ]
        return ", ".join(part for part in parts if part)
