"""How alike two rankings are."""

from typing import Any

import numpy as np


def spearman(x: Any, y: Any) -> float | None:
    """For two (models,) columns. None with fewer than three, or if either has no order."""
    first, second = (np.sign(np.subtract.outer(each, each).round(6)).sum(axis=1) for each in (x, y))
    return float(np.corrcoef(first, second)[0, 1]) if len(x) > 2 and first.any() and second.any() else None
