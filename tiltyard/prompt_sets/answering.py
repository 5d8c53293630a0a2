"""Has one model answer one prompt, storing each turn as it comes so that none is paid for twice."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from arena import erasure, sql
from arena.background import dispatch, foreground
from arena.limits import budget
from arena.models import Battle, ChatModel, Reply
from arena.providers import Completion, Message, ProviderError
from arena.text import style
from judges.work import capacity
from tiltyard.models import Answer, Prompt

BUDGET_RECHECK_SECONDS = 300
_RUNNING = """
    SELECT m.endpoint_id FROM tiltyard_answer a JOIN arena_chatmodel m ON m.id = a.model_id
    WHERE a.due_at > %s AND a.lease != ''
"""


def wanted() -> QuerySet[Answer]:
    return Answer.objects.filter(prompt__prompt_set__active=True, model__active=True)


def endpoints_in_use() -> Iterable[Any]:

    return [endpoint for (endpoint,) in sql.run(_RUNNING, timezone.now())]


def answer_next(answers: QuerySet[Answer] | None = None) -> bool:
    """With `answers`, for a command that has threads of its own."""
    with capacity.exclusive():
        candidates = (wanted() if answers is None else answers).filter(model__endpoint__in=capacity.with_room())
        job = Answer.claim(candidates.order_by("due_at", "pk"))
    if job is None:
        return False
    if answers is None:
        dispatch.wake(answer)
    with job.renewed():
        try:
            _converse(job)
        except budget.OverBudget as refusal:
            # Sooner than midnight, since calls under way may return enough. No try is used up.
            job.release(again_in=BUDGET_RECHECK_SECONDS, attempts=foreground.ATTEMPTS_WAITED_FOR, error=str(refusal))
        except ProviderError as error:
            _handle(job, error)
    return True


def _converse(job: Answer) -> None:
    model, earlier = job.model, list(job.replies.order_by("pk").values_list("text", flat=True))
    messages: list[Message] = []
    for index, prompt in enumerate(job.prompt.turns):
        messages.append(Message(role="user", content=prompt))
        if index == len(earlier):
            completion = Completion(untagged_reasoning=model.untagged_reasoning)
            budget.call(model, messages, completion)
            if not _store(job, completion, is_last=index + 1 == len(job.prompt.turns)):
                return
            earlier.append(completion.text)
        messages.append(Message(role="assistant", content=earlier[index]))


@transaction.atomic
def _store(job: Answer, completion: Completion, *, is_last: bool) -> bool:
    if not job.if_still_ours().select_for_update().exists():
        return False
    job.replies.add(
        Reply.objects.create(
            model=job.model,
            settings=job.model.settings(),
            created=timezone.now(),
            text=completion.text,
            reasoning=completion.reasoning,
            first_token_seconds=completion.first_token_seconds,
            **style.measure(completion.text)._asdict(),
            **job.model.usage(completion),
        )
    )
    if is_last:
        job.release(done=True, error="")
        Prompt.objects.filter(pk=job.prompt_id).update(unpaired=True)
    return True


def _handle(job: Answer, error: ProviderError) -> None:
    job.release(again_in=error.wait_before_retry(job.attempts), error=str(error), declined=error.caused_by_prompt)
    if error.needs_operator:
        others = Answer.objects.filter(
            prompt__prompt_set=job.prompt.prompt_set_id, model=job.model, lease="", due_at__isnull=False
        )
        others.update(due_at=None, error=str(error))
    elif error.retry_after and job.model.endpoint:
        job.model.endpoint.hold_back(error.retry_after)


def follow_model(model: ChatModel, past: ChatModel, **_: Any) -> None:
    """Finished answers go with the settings that made them, and unfinished ones begin again under the new."""
    made_before = Answer.objects.filter(pk__in=Answer.objects.filter(model=model, replies__model=past).values("pk"))
    unfinished = made_before.filter(done=False)
    unfinished.update(lease="")
    Answer.replies.through.objects.filter(answer__in=list(unfinished)).delete()
    made_before.update(model=past)


def erase_copies(battles: Sequence[int], **_: Any) -> None:
    """A voter's prompt that went into a prompt set takes its answers and battles there with it."""
    for prompt in Prompt.objects.filter(origin__in=battles).select_related("prompt_set"):
        erasure.wipe(Q(pk__in=Answer.replies.through.objects.filter(answer__prompt=prompt).values("reply")))
        made = Battle.everything.filter(dataset=prompt.prompt_set.dataset_id, question_id=prompt.question_id)
        keys = list(made.values_list("pk", flat=True))
        made.update(question_id=f"erased-{prompt.pk}")  # The id was a hash of the text.
        prompt.delete()
        erasure.erase(keys)


answer = dispatch.worker("tiltyard.answer", answer_next, queue="backfill", threads=64)


def wake_if_due(**_: Any) -> None:
    if wanted().filter(due_at__lte=timezone.now()).exists():
        dispatch.wake(answer)
