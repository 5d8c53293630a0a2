"""Signed 64-bit hashes, by which narrow rows recognise prompts and battles."""

from hashlib import blake2b
from unicodedata import normalize


def prompt_hash(prompt: str) -> int:
    """Ignores letter case and spacing."""
    return exact_hash(" ".join(normalize("NFC", prompt).casefold().split()))


def stand_in_hash(question_id: str | None) -> int:
    """Serves as the prompt's hash while only the question's id is known."""
    return prompt_hash(f"id {question_id}")


def battle_identity(question_id: str, model_a: str, model_b: str) -> int:
    """The same whichever side each model is on."""
    return exact_hash("\0".join([question_id, *sorted([model_a.casefold(), model_b.casefold()])]))


def exact_hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
