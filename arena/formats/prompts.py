"""Sets of prompts, and answers to them that were generated elsewhere."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.errors import Refused
from arena.formats import cells, containers
from arena.formats.conversations import as_list, text_of
from arena.formats.records import BadRow
from arena.formats.sheets import Sheet
from arena.hashing import exact_hash

MAX_PROMPTS = 10_000
MAX_ANSWERS = 100_000

_SHEET = Sheet(
    {
        "prompt": "turns prompt prompts question questions instruction input query text",
        "id": "question_id prompt_id uid id",
        "category": "category topic",
        "reference": "reference reference_answer",
        "model": "model_id model model_name generator",
        "answer": "choices answer response output completion reply",
        "turn": "turn",
    },
    required=(),
    max_rows=MAX_ANSWERS,
    has_remarks=False,
)
_TABLE_NAME = re.compile(r"\.(csv|tsv|jsonl?|parquet)(\.gz)?$", re.I)


@dataclass(frozen=True)
class Question:
    turns: tuple[str, ...]
    given_id: str | None = None
    category: str = ""
    references: tuple[str, ...] = ()  # for the first turns; an empty one is none

    @property
    def id(self) -> str:
        return self.given_id or f"q{self.fingerprint % 2**64:016x}"

    @property
    def fingerprint(self) -> int:
        """Ignores the spacing that saving a file again can change."""
        return exact_hash(json.dumps([turn.split() for turn in self.turns]))

    def known_references(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """The prompts up to a turn, and the reference answer to that turn."""
        for turn, answer in enumerate(self.references[: len(self.turns)], 1):
            if answer.strip():
                yield self.turns[:turn], answer


@dataclass(frozen=True)
class Answered:
    question: Question  # Its turns are empty if the file gives only an id.
    model: str
    turns: tuple[str, ...]


def read_prompts(path: Path, encoding: str | None = None) -> tuple[list[Question], list[Answered]]:
    """A table that also has a model and an answer in each row brings those along."""
    if _is_table(path, encoding):
        rows = replace(_SHEET, required=["prompt"]).read(path, encoding, _prompt_row)
    else:
        rows = list(_one_to_a_line(path, encoding))
    answers = [row for row in rows if isinstance(row, Answered)]
    return [row.question if isinstance(row, Answered) else row for row in rows], answers


def read_answers(path: Path, encoding: str | None = None) -> list[Answered]:
    return replace(_SHEET, required=["model", "answer"]).read(path, encoding, lambda row, _: _answered(row))


def _is_table(path: Path, encoding: str | None) -> bool:
    """Any text could be a list of prompts, so here the name counts too."""
    if _TABLE_NAME.search(path.name) or containers.is_structured(path, encoding):
        return True
    first = next((line for line in containers.read_lines(path, encoding) if line.strip()), "")
    found = _SHEET.find(re.split(f"[{containers.SEPARATORS}]", first))
    return "prompt" in found and len(found) > 1


def _one_to_a_line(path: Path, encoding: str | None) -> Iterator[Question]:
    lines = filter(None, map(str.strip, containers.read_lines(path, encoding)))
    for count, line in enumerate(lines):
        if count > MAX_PROMPTS:
            raise Refused(f"it has more than the limit of {MAX_PROMPTS:,} prompts.")
        if count or not re.fullmatch("(prompt|question)s?", line, re.I):
            yield Question((text_of(line),))


def _prompt_row(row: dict[str, Any], _others: object) -> Question | Answered:
    if not (question := _question(row)).turns:
        raise BadRow("the prompt is missing.")
    return _answered(row) if "model" in row and "answer" in row else question


def _question(row: dict[str, Any]) -> Question:
    if (cells.turn(row.get("turn")) or 1) > 1:
        raise BadRow(
            "it is a later turn on a row of its own. Put a conversation's turns in one row, as JSON lists."
        )
    turns = _texts(row.get("prompt"))
    if any(turns) and not all(turns):
        raise BadRow("one of its turns is empty.")
    return Question(
        turns if any(turns) else (),
        cells.identifier(row.get("id"), "the id"),
        cells.name(row.get("category"), "category").casefold(),
        references if any(references := _texts(row.get("reference"))) else (),
    )


def _answered(row: dict[str, Any]) -> Answered:
    question, model, answer = _question(row), cells.name(row["model"], "model"), row["answer"]
    if not model:
        raise BadRow("the model is missing.")
    if not (question.turns or question.given_id):
        raise BadRow("it has neither a prompt nor a question_id to say what it answers.")
    if isinstance(answer, list) and answer and isinstance(answer[0], dict) and "turns" in answer[0]:
        answer = answer[0]["turns"]  # FastChat's choices, of which the first is the one that it judges
    elif isinstance(answer, str) and not as_list(row.get("prompt")) and question.turns:
        answer = [answer]  # The answer to a plain prompt is plain text, even if it looks like a list.
    return Answered(question, model, _texts(answer))


def _texts(cell: object) -> tuple[str, ...]:
    parts = (
        part.get("content", part) if isinstance(part, dict) else part for part in as_list(cell) or [cell]
    )
    return tuple(text_of(part).replace("\r\n", "\n").strip() for part in parts)
