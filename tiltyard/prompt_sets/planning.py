"""Stores a prompt set and what is to be done with it. Nothing runs until it is started."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from arena import pairing
from arena.errors import Refused
from arena.models import LIVE, ChatModel, Dataset, Reply
from arena.text import languages, style
from arena.text.cleaning import checked_name
from judges import references, versions
from tiltyard.models import Answer, Prompt, PromptSet
from tiltyard.prompt_sets import running, schedule
from tiltyard.prompt_sets.material import Material

MAX_BATTLES = 200_000


@dataclass(frozen=True)
class Choices:
    """What is left empty stays as the dataset has it."""

    models: Sequence[str] = ()
    pairs: str = ""
    baseline: str = ""
    rounds: int | None = None
    judges: Sequence[str] | None = None  # An empty list stands for all of them.


def plan(material: Material, choices: Choices) -> PromptSet:
    if not material.questions:
        raise Refused("There are no prompts. Give a file of them, or ask for some of the arena's past ones.")
    detected = {key: languages.detect(question.turns[0]) for key, question in material.questions.items()}
    with transaction.atomic():
        prompt_set = _named(material.dataset_name)
        running.pause(prompt_set)
        contestants = _contestants(prompt_set, material, choices.models)
        _choose(prompt_set, contestants, choices)
        if (battles := schedule.total_pairs(prompt_set) * len(material.questions)) > MAX_BATTLES:
            raise Refused(f"That makes {battles:,} battles, and the limit is {MAX_BATTLES:,}. Choose other pairs.")
        prompts = [
            Prompt(
                prompt_set=prompt_set,
                question_id=key,
                turns=each.turns,
                category=each.category,
                language=detected[key],
                origin_id=material.origins.get(key),
            )
            for key, each in material.questions.items()
        ]
        Prompt.objects.bulk_create(prompts, ignore_conflicts=True, batch_size=500)
        prompt_set.prompts.update(unpaired=True)
        references.store(each for question in material.questions.values() for each in question.known_references())
        _add_answers(prompt_set, material, contestants, choices.models)
    return prompt_set


def _named(name: str) -> PromptSet:
    name = checked_name(name, "dataset")
    if name == LIVE or Dataset.everything.filter(name=name, is_prompt_set=False).exists():
        raise Refused(f"{name} holds other battles. Give the prompt set a dataset of its own.")
    dataset, _ = Dataset.everything.get_or_create(
        name=name, is_prompt_set=True, defaults={"reviewers": Dataset.Reviewers.STAFF}
    )
    return PromptSet.objects.get_or_create(dataset=dataset)[0]


def _contestants(prompt_set: PromptSet, material: Material, named: Sequence[str]) -> list[ChatModel]:
    # A model that was turned off before it had answered anything leaves the set.
    answered = Answer.objects.filter(prompt__prompt_set=prompt_set, done=True).values("model")
    earlier = list(prompt_set.contestants.filter(Q(active=True) | Q(pk__in=answered)))
    Answer.objects.filter(prompt__prompt_set=prompt_set, done=False, model__active=False).delete()
    brought = {name.casefold(): name for name in material.models}
    able = list(ChatModel.objects.filter(endpoint__isnull=False, active=True))
    known = {model.name.casefold(): model for model in [*able, *earlier]}
    for name in (name for name in named if name.casefold() not in known.keys() | brought.keys()):
        choices = ", ".join(sorted({*map(str, known.values()), *brought.values()})) or "none"
        raise Refused(f"No model named {name!r} is configured or has answers here. There are: {choices}.")
    wanted = {name.casefold() for name in named}
    # Naming some of the models whose answers were brought leaves out the others.
    wanted |= set() if wanted & brought.keys() else brought.keys()
    catalog = {model.name.casefold(): model for model in ChatModel.objects.all()} | known
    chosen = [
        catalog.get(name) or ChatModel.objects.create(name=brought[name], active=False) for name in sorted(wanted)
    ]
    contestants = list(dict.fromkeys([*earlier, *chosen])) or list(pairing.contestants())
    if len(contestants) < 2:
        raise Refused("Battles need two models. Configure more, or bring their answers.")
    prompt_set.contestants.set(contestants)
    return contestants


def _choose(prompt_set: PromptSet, contestants: list[ChatModel], choices: Choices) -> None:
    prompt_set.pairing = choices.pairs or (PromptSet.Pairing.BASELINE if choices.baseline else prompt_set.pairing)
    is_swiss = prompt_set.pairing == PromptSet.Pairing.SWISS
    if choices.baseline:
        prompt_set.baseline = next(
            (each for each in contestants if each.name.casefold() == choices.baseline.casefold()), None
        )
    if prompt_set.pairing == PromptSet.Pairing.BASELINE and prompt_set.baseline is None:
        raise Refused(f"Name one of these as the baseline: {', '.join(map(str, contestants))}.")
    if (choices.baseline and prompt_set.pairing != PromptSet.Pairing.BASELINE) or (choices.rounds and not is_swiss):
        raise Refused("A baseline goes with pairs against a baseline, and rounds with a Swiss tournament.")
    if choices.judges is not None or (is_swiss and not prompt_set.judges.exists()):
        try:
            names: Sequence[str | None] = choices.judges or [None]
            prompt_set.judges.set(judge for name in names for judge in versions.active_named(name))
        except Refused as refusal:
            raise Refused("A Swiss tournament pairs by the verdicts so far. " * is_swiss + str(refusal)) from None
    schedule.prepare(prompt_set, choices.rounds)
    prompt_set.save()


def _add_answers(prompt_set: PromptSet, material: Material, contestants: list[ChatModel], named: Sequence[str]) -> None:
    """A model whose answers were brought is not called for the rest, unless it is named too."""
    by_name = {model.name.casefold(): model for model in contestants}
    unnamed = {name.casefold() for name in material.models} - {name.casefold() for name in named}
    stored = Answer.objects.filter(prompt__prompt_set=prompt_set)
    only_brought = set(stored.filter(replies__settings__isnull=True, done=True).values_list("model", flat=True))
    called = [
        model
        for name, model in by_name.items()
        if model.endpoint_id
        and model.active
        and name not in unnamed
        and (model.pk not in only_brought or name in map(str.casefold, named))
    ]
    prompts = dict(prompt_set.prompts.values_list("question_id", "pk"))
    done = set(stored.filter(done=True).values_list("prompt", "model"))
    brought = {
        (prompts[key], model.pk): turns
        for (key, name), turns in material.answers.items()
        if (model := by_name.get(name.casefold()))
    }
    if kept := len(brought.keys() & done):
        material.passed_over["answers that the dataset has already"] += kept
    brought = {subject: turns for subject, turns in brought.items() if subject not in done}
    stored.filter(
        pk__in=[pk for pk, *subject in stored.values_list("pk", "prompt", "model") if tuple(subject) in brought]
    ).delete()
    answers = Answer.objects.bulk_create(
        Answer(prompt_id=prompt, model_id=model, done=True) for prompt, model in brought
    )
    texts = [(answer, text) for answer, turns in zip(answers, brought.values(), strict=True) for text in turns]
    replies = Reply.objects.bulk_create(
        Reply(model_id=answer.model_id, text=text, **style.measure(text)._asdict()) for answer, text in texts
    )
    link = Answer.replies.through
    link.objects.bulk_create(
        link(answer=answer, reply=reply) for (answer, _), reply in zip(texts, replies, strict=True)
    )
    owed = (Answer(prompt_id=prompt, model=model) for prompt in prompts.values() for model in called)
    Answer.objects.bulk_create(owed, ignore_conflicts=True, batch_size=1000)
