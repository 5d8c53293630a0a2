"""Groups of votes that are not independent: those of one voter, and those on one prompt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.text.translation import gettext, ngettext
from ratings.stats.comparisons import MISSING, Comparisons, Ints

# With fewer, or with one that holds nearly everything, there is no spread between clusters to measure.
MIN_CLUSTERS = 8
MAX_SHARE = 0.8
_DOMINATED = {
    "voter": gettext(
        "One voter accounts for {share:.0%} of the votes, so the intervals cannot allow for how voters differ."
    ),
    "prompt": gettext(
        "One prompt accounts for {share:.0%} of the votes, so the intervals cannot allow for how prompts differ."
    ),
}


@dataclass(frozen=True)
class Clusters:
    name: str
    index: Ints  # (votes,) from 0, with no gaps

    @classmethod
    def of(cls, name: str, ids: Ints) -> "Clusters":
        """A missing id is a cluster of one."""
        known = ids != MISSING
        index = np.empty(len(ids), np.intp)
        found, index[known] = np.unique(ids[known], return_inverse=True)
        index[~known] = len(found) + np.arange(len(ids) - known.sum())
        return cls(name, index)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.index)

    def crossed(self, other: "Clusters") -> "Clusters":
        return Clusters.of(f"{self.name} and {other.name}", self.index * len(other.sizes) + other.index)


def usable(votes: Comparisons) -> tuple[list[Clusters], list[str]]:
    """The clusterings that the votes support, and a sentence on each that they do not."""
    found, notes = [], []
    for name, ids in (("voter", votes.voter), ("prompt", votes.prompt)):
        if ids is None or (ids == MISSING).all():
            continue
        clusters = Clusters.of(name, ids)
        count, largest = len(clusters.sizes), clusters.sizes.max()
        if count >= MIN_CLUSTERS and largest <= MAX_SHARE * len(votes):
            found += [clusters] * bool(largest > 1)
        elif count < MIN_CLUSTERS:
            notes.append(_too_few(name, count))
        else:
            notes.append(_DOMINATED[name].format(share=largest / len(votes)))
    return found, notes


def _too_few(name: str, count: int) -> str:
    if name == "voter":
        return ngettext(
            "The intervals hold only for this voter: that is too few to measure how voters differ.",
            "The intervals hold only for these {count} voters: that is too few to measure how voters differ.",
            count,
        )
    return ngettext(
        "The intervals hold only for this prompt: that is too few to measure how prompts differ.",
        "The intervals hold only for these {count} prompts: that is too few to measure how prompts differ.",
        count,
    )
