"""How one model rules: pairwise in both orders, or by grading each answer alone."""

from functools import partial

from judges.strategies import prompts
from judges.strategies.case import Case, Quote
from judges.strategies.parsing import read_choice, read_grade
from judges.strategies.steps import FORWARD, REVERSE, Ask, Outcome, Step, Strategy, ask_and_read

SWAPPED_NOTE = " from a judge who saw the answers swapped, so that its A is B here and its B is A"


def rule(case: Case, strategy: Strategy, ask: Ask) -> Outcome:
    aids = _aids(case, strategy, ask)
    return (_grade if strategy.strategy == "single" else _compare)(case, strategy, aids, ask)


def _aids(case: Case, strategy: Strategy, ask: Ask) -> list[Quote]:
    """What the judge works out from the prompt alone, before it has seen any answer."""
    steps = {"metrics": Step(prompts.metrics(case, strategy), shared=True)} if strategy.metrics else {}
    if strategy.reference == "self" and not case.reference:
        steps["reference"] = Step(prompts.reference(case), shared=True)
    written = ask(steps)
    aids = {
        "Checks that a good answer would pass": written.get("metrics"),
        "A reference answer": case.reference if strategy.reference != "none" else None,
        "A reference answer that you wrote, which may have mistakes": written.get("reference"),
    }
    return [Quote(label, text) for label, text in aids.items() if text]


def _compare(case: Case, strategy: Strategy, aids: list[Quote], ask: Ask) -> Outcome:
    shown = {FORWARD: case, REVERSE: case.swapped()}
    choose = partial(ask_and_read, ask, read=partial(read_choice, quoted=case.texts), reminder=prompts.CHOICE_REMINDER)
    first = choose({order: Step(prompts.comparison(each, strategy, aids)) for order, each in shown.items()})
    outcome = Outcome.of_orders(first[FORWARD][0], first[REVERSE][0])
    if outcome.winner != "inconsistent" or not strategy.synthesise:
        return outcome
    # The second look is in both orders too, or it would bring back the bias that it is there to remove.
    steps = {}
    for order, other in ((FORWARD, REVERSE), (REVERSE, FORWARD)):
        opinions = [Quote("An opinion", first[order][1]), Quote(f"An opinion{SWAPPED_NOTE}", first[other][1])]
        steps[f"{order}/synthesis"] = Step(prompts.comparison(shown[order], strategy, aids, opinions))
    second = choose(steps)
    return Outcome.of_orders(*(second[name][0] for name in steps))


def _grade(case: Case, strategy: Strategy, aids: list[Quote], ask: Ask) -> Outcome:
    shown = {"grade a": case, "grade b": case.swapped()}
    steps = {name: Step(prompts.grading(each, strategy, aids), shared=True) for name, each in shown.items()}
    grades = ask_and_read(ask, steps, partial(read_grade, quoted=case.texts), prompts.GRADE_REMINDER)
    a, b = (grades[name][0] for name in steps)
    return Outcome("model_a" if a > b else "model_b" if b > a else "tie", grade_a=a, grade_b=b)
