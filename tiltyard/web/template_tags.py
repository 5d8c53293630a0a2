"""Formatting that every page shares."""

from typing import Any

from django import template
from django.utils.safestring import mark_safe

from arena.markdown import render
from arena.models import Dataset
from ratings.stats.intervals import Z_95

register = template.Library()


@register.inclusion_tag("dataset_picker.html")
def dataset_picker(chosen: Dataset) -> dict[str, object]:
    return {"names": Dataset.names(), "chosen": chosen.name}


@register.filter
def percent(rate: float | None, places: int = 1) -> str:
    return "–" if rate is None else f"{rate:.{places}%}"


@register.filter
def points(estimate: dict[str, float]) -> str:
    """A difference between two rates, with its interval."""
    return f"{100 * estimate['value']:+.1f} ± {100 * (estimate['upper'] - estimate['value']):.1f} points".replace(
        "-", "−"
    )


@register.filter
def markdown(text: str) -> str:
    return mark_safe(render(text))


@register.filter
def named(battle: dict[str, str], winner: str) -> str:
    return battle.get(winner) or {"both_bad": "both bad", "tie": "a tie"}.get(winner, winner)


@register.filter
def decimals(value: float | None, places: int = 0) -> str:
    return "–" if value is None else f"{value:.{places}f}".replace("-", "−")


@register.filter
def half_width(row: dict[str, float]) -> float:
    return row["upper"] - row["rating"]


@register.filter
def score(cell: dict[str, Any]) -> str:
    places = 3 if abs(cell["value"]) <= 1 else 2 if abs(cell["value"]) < 100 else 0
    return decimals(cell["value"], places) + (f" ± {Z_95 * cell['error']:.{places}f}" if cell["error"] else "")
