"""How far a prompt set has come, and what the rest would cost."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from django.db.models import Count, F, Max, Sum

from arena.models import Battle, ChatModel, Reply
from judges.models import Judge, JudgeJob, Verdict
from judges.strategies.case import Case
from judges.work import backfill, composite, estimate, owed
from judges.work.estimate import CHARS_PER_TOKEN, Estimate
from tiltyard.models import Answer, Prompt, PromptSet
from tiltyard.prompt_sets import running, schedule

USUAL_ANSWER_TOKENS = 400
ESTIMATED_BATTLES = 1500


@dataclass(frozen=True)
class Status:
    prompts: int
    answers: int
    answers_wanted: int
    battles: int
    battles_wanted: int
    verdicts: int
    verdicts_waiting: int
    spent: float | None
    remarks: list[str]  # what will never be done
    problems: list[str]  # what another try may put right


def of(prompt_set: PromptSet) -> Status:
    contestants, prompts, judges = (
        prompt_set.contestants.values("pk"),
        prompt_set.prompts.count(),
        running.judges_of(prompt_set),
    )
    answers = Answer.objects.filter(prompt__prompt_set=prompt_set, model__in=contestants)
    failed = answers.filter(done=False).exclude(error="").values_list("declined", "model__name")
    lines: dict[bool, list[str]] = {True: [], False: backfill.stoppages(judges)}
    for declined, model, count, example in failed.annotate(Count("pk"), Max("error")).order_by("model__name"):
        lines[declined].append(
            f"{model} {'could not take' if declined else 'failed on'} {count:,} of the prompts. {example}"
        )
    for judge in judges:
        for failure, count, example in backfill.failures(prompt_set.dataset, judge.version_id):
            lines[failure != JudgeJob.Failure.ERROR].append(
                f"{judge} has no verdict on {count:,} ({failure}). {example}"
            )
    return Status(
        prompts,
        answers.filter(done=True).count(),
        answers.count(),
        Battle.objects.filter(dataset=prompt_set.dataset, model_a__in=contestants, model_b__in=contestants).count(),
        prompts * schedule.total_pairs(prompt_set),
        Verdict.objects.filter(dataset=prompt_set.dataset, version=F("version__judge__version")).count(),
        running.owed_verdicts(prompt_set).count(),
        Reply.objects.filter(answers__prompt__prompt_set=prompt_set).aggregate(cost=Sum("cost"))["cost"],
        lines[True],
        lines[False],
    )


def is_finished(prompt_set: PromptSet) -> bool:
    return not (
        running.owed_answers(prompt_set).exists()
        or prompt_set.prompts.filter(unpaired=True).exists()
        or schedule.total_pairs(prompt_set) > len(prompt_set.pairs)
        or any(owed.missing(prompt_set.dataset, judge) for judge in running.judges_of(prompt_set))
    )


def estimates(prompt_set: PromptSet) -> list[str]:
    """A line for the whole set, one for each model and judge that has calls to make, and their total."""
    work = {str(model): each for model, each in _answering(prompt_set).items()}
    work = dict(sorted(work.items()))
    chosen = running.judges_of(prompt_set)
    for judge in backfill.involved(chosen):
        if judge.strategy not in composite.KINDS:
            work[f"{judge}, judging"] = _judging(prompt_set, judge, 1 if judge not in chosen else judge.sample_rate)
    work = {name: each for name, each in work.items() if each.calls}
    prompts, models = prompt_set.prompts.count(), prompt_set.contestants.count()
    costs = [each.cost for each in work.values()]
    total = f"About ${sum(filter(None, costs)):,.2f} in all" + ", not counting what has no prices" * (None in costs)
    return [
        f"Prompts: {prompts:,}. Models: {models}. Battles: {prompts * schedule.total_pairs(prompt_set):,}.",
        *(f"{name}: {each}" for name, each in work.items()),
        *([f"{total}."] if any(each is not None for each in costs) else [] if work else ["No model has to be called."]),
    ]


def _reply_tokens(model: ChatModel) -> int:
    return min(model.max_tokens or USUAL_ANSWER_TOKENS, USUAL_ANSWER_TOKENS)


def _answering(prompt_set: PromptSet) -> dict[ChatModel, Estimate]:
    models, prompts = ChatModel.objects.in_bulk(), prompt_set.prompts.in_bulk()
    work: dict[ChatModel, Estimate] = defaultdict(Estimate)
    for key, prompt, paid in running.owed_answers(prompt_set).values_list("model", "prompt").annotate(Count("replies")):
        model = models[key]
        tokens = len(model.system_prompt) // CHARS_PER_TOKEN
        for index, turn in enumerate(prompts[prompt].turns):
            tokens += len(turn) // CHARS_PER_TOKEN + 1
            if index >= paid:
                work[model].add_call(tokens, model.cost(tokens, _reply_tokens(model)))
            tokens += _reply_tokens(model)
    return work


def _judging(prompt_set: PromptSet, judge: Judge, share: float) -> Estimate:
    """From a sample of the prompts, less the share of verdicts that it has given."""
    prompts = list(prompt_set.prompts.order_by("pk"))
    contestants = list(prompt_set.contestants.all())
    count = schedule.total_pairs(prompt_set)
    scheduled = {frozenset(pair) for pair in prompt_set.pairs}
    pairs = sorted(combinations(contestants, 2), key=lambda pair: frozenset(each.pk for each in pair) not in scheduled)[
        :count
    ]
    sample = random.Random(0).sample(prompts, min(len(prompts), max(1, ESTIMATED_BATTLES // count)))
    draw = random.Random(0)
    taken = ((prompt, [pair for pair in pairs[:ESTIMATED_BATTLES] if draw.random() < share]) for prompt in sample)
    work = estimate.of_cases(judge, (case for each in taken for case in _cases(*each)))
    given = Verdict.objects.filter(dataset=prompt_set.dataset, version=judge.version).count()
    missing = max(0, share * count * sum(len(prompt.turns) for prompt in prompts) - given)
    return work.scaled(missing / max(work.battles, 1))


def _cases(prompt: Prompt, pairs: list[tuple[ChatModel, ChatModel]]) -> Iterator[Case]:
    texts: dict[int, list[str]] = defaultdict(list)
    for model, text in Reply.objects.filter(answers__prompt=prompt).order_by("pk").values_list("model", "text"):
        texts[model].append(text)

    def answers(model: ChatModel) -> list[str]:
        return texts[model.pk] + [model.name.ljust(_reply_tokens(model) * CHARS_PER_TOKEN)] * len(prompt.turns)

    for a, b in pairs:
        for turns in range(1, len(prompt.turns) + 1):
            yield Case(prompt.turns[:turns], answers(a)[:turns], answers(b)[:turns])
