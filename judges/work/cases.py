"""Reads a battle, and a judge version's settings, into what a strategy takes."""

from collections.abc import Sequence

from arena import sql
from arena.models import Dataset
from arena.text.hashing import prompt_hash
from judges.models import JudgeVersion, Reference
from judges.strategies import combining, solo
from judges.strategies.case import Case
from judges.strategies.steps import Ask, Outcome, Strategy

_TURNS = """
    SELECT t.prompt, a.text, b.text FROM arena_turn t
    JOIN arena_reply a ON a.id = t.reply_a_id JOIN arena_reply b ON b.id = t.reply_b_id
    WHERE t.battle_id = %s AND t.number <= %s AND NOT t.discarded ORDER BY t.number
"""


def reference_key(prompts: Sequence[str], exam: Dataset | None = None) -> int:
    return prompt_hash(" \0 ".join([exam.name, *prompts] if exam else prompts))


def case_of(battle_id: int, turn: int, *, with_reference: bool = False) -> Case:
    turns = sql.run(_TURNS, battle_id, turn)
    prompts, replies_a, replies_b = ([row[column] for row in turns] for column in range(3))
    given = _reference(battle_id, prompts) if with_reference else None
    return Case(prompts, replies_a, replies_b, reference=given.text if given else "")


def _reference(battle_id: int, prompts: Sequence[str]) -> Reference | None:
    exam = Dataset.everything.filter(battle=battle_id, is_exam=True).first()
    return Reference.objects.filter(prompts_hash=reference_key(prompts, exam)).first()


def strategy_of(version: JudgeVersion) -> Strategy:
    examples = []
    for number, (battle_id, winner) in enumerate(version.learned.get("examples", [])):
        # The winner alternates between A and B, so that the examples teach no preference for a position.
        case, letter = case_of(battle_id, 1), "AB"[number % 2]
        if any(case.prompts):
            examples.append((case if winner == f"model_{letter.lower()}" else case.swapped(), letter))
    return version.strategy(examples=tuple(examples))


def speakers_of(version: JudgeVersion) -> list[JudgeVersion]:
    """The versions whose models are called for this one's verdict."""
    if not (ids := [member[0] for member in version.member_ids]):
        return [version]
    found = JudgeVersion.objects.select_related("judge__endpoint").in_bulk(ids)
    return [found[pk] for pk in ids]


def rule(version: JudgeVersion, speakers: list[JudgeVersion], battle_id: int, turn: int, ask: Ask) -> Outcome:
    case = case_of(battle_id, turn, with_reference=version.settings.get("reference", "none") != "none")
    return rule_on(version, speakers, case, ask)


def rule_on(version: JudgeVersion, speakers: list[JudgeVersion], case: Case, ask: Ask) -> Outcome:
    if version.kind == "debate":
        members = [speaker.strategy(reasoning=True) for speaker in speakers]
        return combining.debate(case, members, version.settings["rounds"], ask)
    return solo.rule(case, strategy_of(version), ask)
