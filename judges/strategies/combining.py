"""How several judges rule together: by vote, in a cascade, or after a debate."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from judges.strategies import prompts
from judges.strategies.case import Case, Quote
from judges.strategies.parsing import read_choice
from judges.strategies.solo import SWAPPED_NOTE
from judges.strategies.steps import FORWARD, REVERSE, Ask, Outcome, Step, Strategy, ask_and_read

LEANING = {"model_a": 1, "model_b": -1}


def tally(winners: Sequence[str | None], weights: Sequence[float] | None = None) -> str | None:
    """A tie or an inconsistent verdict leans to neither side. None stands for a member without a verdict."""
    if 2 * sum(winner is not None for winner in winners) < len(winners):
        return None
    lean = sum(
        LEANING.get(winner or "", 0) * weight
        for winner, weight in zip(winners, weights or [1] * len(winners), strict=True)
    )
    return "model_a" if lean > 1e-9 else "model_b" if lean < -1e-9 else "tie"


def calibrate(leanings: NDArray[np.integer], human: NDArray[np.integer]) -> list[float]:
    """Weights of 0 or more by logistic regression, with no intercept so that neither side is favoured.

    `leanings` is (votes, members) of 1, 0 or -1, and `human` is (votes,) of 1 or -1.
    """
    from scipy.optimize import minimize

    agreeing = leanings * human[:, None]

    def loss(weights: NDArray[np.float64]) -> float:
        return float(np.logaddexp(0, -agreeing @ weights).sum() + weights @ weights / 2)

    fit = minimize(loss, np.zeros(agreeing.shape[1]), bounds=[(0, None)] * agreeing.shape[1])
    return [round(float(weight), 3) for weight in fit.x]


def is_sure(winner: str | None) -> bool:
    """Whether a cascade may stop at this verdict."""
    return winner in LEANING


def debate(case: Case, members: Sequence[Strategy], rounds: int, ask: Ask) -> Outcome:
    """Each member rules in both orders. While any two rulings differ, all see the arguments and rule again."""
    shown = {FORWARD: case, REVERSE: case.swapped()}
    said: dict[tuple[int, str], str] = {}
    for number in range(rounds + 1):
        names = {
            (speaker, order): f"{order}/round {number}/judge {speaker + 1}"
            for speaker in range(len(members))
            for order in shown
        }
        steps = {}
        for (speaker, order), name in names.items():
            opinions = [
                Quote(f"An opinion{SWAPPED_NOTE * (their_order != order)}", reply)
                for (their, their_order), reply in said.items()
                if their_order == order or their == speaker
            ]
            steps[name] = Step(prompts.comparison(shown[order], members[speaker], [], opinions), speaker=speaker)
        heard = ask_and_read(ask, steps, partial(read_choice, quoted=case.texts), prompts.CHOICE_REMINDER)
        said = {who: heard[name][1] for who, name in names.items()}
        outcomes = [
            Outcome.of_orders(*(heard[names[speaker, order]][0] for order in shown)) for speaker in range(len(members))
        ]
        if len({winner for each in outcomes for winner in (each.forward, each.reverse)}) == 1:
            break
    forward, reverse = (str(tally([getattr(each, order) for each in outcomes])) for order in ("forward", "reverse"))
    return Outcome(forward if forward == reverse else "inconsistent", forward, reverse)
