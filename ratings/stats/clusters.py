"""Groups of votes that are not independent: those of one voter, and those on one prompt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ratings.stats.comparisons import MISSING, Comparisons, Ints

# With fewer, or with one that holds nearly everything, there is no spread between clusters to measure.
MIN_CLUSTERS = 8
MAX_SHARE = 0.8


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
            these = f"this {name}" if count == 1 else f"these {count} {name}s"
            notes.append(f"The intervals hold only for {these}: that is too few to measure how {name}s differ.")
        else:
            notes.append(
                f"One {name} accounts for {largest / len(votes):.0%} of the votes, "
                f"so the intervals cannot allow for how {name}s differ."
            )
    return found, notes
