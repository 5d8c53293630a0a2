"""Open WebUI's feedback export. A row is a thumb on one reply, so one comparison can be two rows."""

from dataclasses import dataclass, field
from typing import Any

from arena.formats import cells, conversations
from arena.formats.records import BadRow, Exchange, PassedOver, Record, Said
from arena.text.hashing import prompt_hash


@dataclass
class _Comparison:
    record: Record
    thumbs: dict[str, tuple[float, int]] = field(default_factory=dict)  # model -> when, and 1 or -1


class Feedback:
    description = "Open WebUI's feedback"

    def __init__(self) -> None:
        self._comparisons: dict[tuple[object, ...], _Comparison] = {}

    @staticmethod
    def matches(row: dict[str, Any]) -> bool:
        return {"data", "meta", "type"} <= row.keys()

    def read(self, row: dict[str, Any]) -> PassedOver | None:
        data, meta = (_object(cells.nested(row.get(name), name)) for name in ("data", "meta"))
        model = cells.name(data.get("model_id"), "model_id")
        siblings = data.get("sibling_model_ids") or []
        if not isinstance(siblings, list):
            raise BadRow("sibling_model_ids is not a list.")
        others = [cells.name(each, "a sibling model") for each in siblings]
        others = [other for other in others if other and other.casefold() != model.casefold()]
        rating = cells.name(data.get("rating"), "rating")
        if not (model and others) or rating in ("", "0"):
            return PassedOver("ratings that compare no two models")
        if rating not in ("1", "+1", "-1"):
            raise BadRow(f"the rating {rating!r} is unknown. It should be 1 or -1.")
        voter = cells.identifier(row.get("user_id"), "user_id")
        chat = cells.identifier(meta.get("chat_id") or row.get("id"), "chat_id")
        question_id = f"{chat}/{cells.name(meta.get('message_index'), 'message_index')}"[: cells.MAX_NAME_CHARS]
        when = cells.timestamp(row.get("updated_at") or row.get("created_at"))
        for other in others:
            exchanges = _exchanges(row, meta.get("message_id"), other)
            record = Record(model, other, None, question_id, voter, 1, when, exchanges, revisable=True)
            record.prompt_hash = prompt_hash(exchanges[0][0].prompt) if exchanges else None
            record.excluded = ["named"] if meta.get("arena") is False else []
            key = (voter, question_id, frozenset((model, other)))
            thumbs = self._comparisons.setdefault(key, _Comparison(record)).thumbs
            if model not in thumbs or thumbs[model][0] <= (when or 0):
                thumbs[model] = when or 0, int(rating)
        return None

    def finish(self) -> list[Record]:
        for comparison in self._comparisons.values():
            record = comparison.record
            a, b = (comparison.thumbs.get(model, (0, 0))[1] for model in (record.model_a, record.model_b))
            record.winner = "model_a" if a > b else "model_b" if b > a else "tie" if a > 0 else "both_bad"
        return [comparison.record for comparison in self._comparisons.values()]


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _exchanges(row: dict[str, Any], message_id: object, other: str) -> list[Exchange]:
    """The rated reply, its prompt and the other model's reply, if the export has a snapshot of the chat."""
    node = _object(row.get("snapshot"))
    for key in ("chat", "chat", "history", "messages"):
        node = _object(node.get(key))
    rated = _object(node.get(str(message_id)))
    prompt = conversations.text_of(_object(node.get(str(rated.get("parentId")))).get("content"))
    for message in map(_object, node.values()):
        beside = rated and message.get("parentId") == rated.get("parentId")
        if beside and (message.get("selectedModelId") or message.get("model")) == other:
            a, b = (Said(prompt, conversations.text_of(each.get("content"))) for each in (rated, message))
            return [(a, b)]
    return []
