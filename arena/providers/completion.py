"""A reply as it is being received."""

import time
from typing import Any

from arena.providers.reasoning import Split, split_reasoning
from arena.text.cleaning import storable


class Completion:
    """Collects stream chunks, which nothing has validated, and can be read at any moment."""

    def __init__(self, *, untagged_reasoning: bool = False) -> None:
        self.untagged_reasoning = untagged_reasoning
        self.finish_reason = ""
        self.prompt_tokens: int | None = None
        self.completion_tokens: int | None = None
        self.first_token_seconds: float | None = None
        self.seconds: float | None = None
        self.size = 0
        self._started = time.monotonic()
        self._content = _Pieces()
        self._reasoning = _Pieces()

    def add(self, chunk: object) -> None:
        chunk = _mapping(chunk)
        if usage := _mapping(chunk.get("usage")):
            # Some servers repeat the running total in every chunk.
            self.prompt_tokens = _count(usage.get("prompt_tokens"))
            self.completion_tokens = _count(usage.get("completion_tokens"))
        choices = chunk.get("choices")
        choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
        if reason := choice.get("finish_reason"):
            self.finish_reason = storable(str(reason))[:40]
        delta = _mapping(choice.get("delta"))
        content = _text(delta.get("content") or delta.get("refusal"))
        reasoning = _text(delta.get("reasoning_content") or delta.get("reasoning"))
        self._content.add(content)
        self._reasoning.add(reasoning)
        self.size += len(content) + len(reasoning)
        if self.size and self.first_token_seconds is None:
            self.first_token_seconds = time.monotonic() - self._started

    def close(self) -> None:
        self.seconds = time.monotonic() - self._started

    def split(self) -> Split:
        hold = self.untagged_reasoning and not self._reasoning.text
        return split_reasoning(self._content.text, self.finish_reason, expect_untagged=hold)

    @property
    def text(self) -> str:
        return self.split().answer

    @property
    def reasoning(self) -> str:
        return (self._reasoning.text + self.split().reasoning).strip()


class _Pieces:
    """Storable text from pieces that may be cut between the halves of a surrogate pair."""

    def __init__(self) -> None:
        self.text = ""
        self._half = ""

    def add(self, piece: str) -> None:
        if not piece:
            return
        piece, self._half = self._half + piece, ""
        if "\ud800" <= piece[-1] <= "\udbff":
            piece, self._half = piece[:-1], piece[-1]
        self.text += storable(piece)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None


def _text(value: object) -> str:
    if isinstance(value, list):
        return "".join(_text(part.get("text") if isinstance(part, dict) else part) for part in value)
    return value if isinstance(value, str) else ""
