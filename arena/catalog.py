"""Changes to chat models that bear on their ratings."""

from itertools import count

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from arena.models import Battle, ChatModel, Dataset, Reply
from arena.models.catalog import NAME_LENGTH
from arena.signals import every_dataset_changed, model_renewed
from arena.text.hashing import battle_identity


@transaction.atomic
def save_model(model: ChatModel, *, same_model: bool = False) -> ChatModel | None:
    """Save a model. If its settings changed after it got votes or ran a prompt set, its past goes to a retired copy.

    Returns that copy, if one was made.
    """
    before = ChatModel.objects.filter(pk=model.pk).first()
    if before is None:
        model.save()
        return None
    retired = None
    if before.endpoint_id and before.settings() != model.settings() and not same_model:
        retired = _retire_past(before)
    model.failures_in_a_row, model.resting_until = 0, None
    model.save()
    every_dataset_changed()
    return retired


def _retire_past(model: ChatModel) -> ChatModel | None:
    # Imported battles stay with the name: they were never made with these settings.
    generated = Reply.objects.filter(model=model, imported_by=None, settings__isnull=False)
    battles = Battle.objects.filter(Q(turns__reply_a__in=generated) | Q(turns__reply_b__in=generated))
    if not battles.filter(Q(votes__isnull=False) | Q(owner=None)).exists():
        return None
    copy = ChatModel.objects.get(pk=model.pk)
    copy.pk, copy.name, copy.active, copy.origin = None, _retired_name(model.name), False, ""
    copy.save()
    Dataset.revise(battles.values("dataset"))
    battles.filter(model_a=model).update(model_a=copy)
    battles.filter(model_b=model).update(model_b=copy)
    _identify_anew(battles.filter(identity__isnull=False))
    generated.update(model=copy)
    model_renewed.send(None, model=model, past=copy)
    return copy


def _identify_anew(battles: QuerySet[Battle]) -> None:
    """An identity holds the models' names, and the old name is now free to meet the same rival on the same question."""
    rows = battles.values_list("pk", "question_id", "model_a__name", "model_b__name").distinct()
    renamed = [Battle(pk=pk, identity=battle_identity(str(question), a, b)) for pk, question, a, b in rows]
    Battle.objects.bulk_update(renamed, ["identity"], batch_size=500)


def _retired_name(name: str) -> str:
    stem = f"{name[: NAME_LENGTH - 30]} (until {timezone.localdate()}"
    candidates = (f"{stem}, {number})" if number > 1 else f"{stem})" for number in count(1))
    return next(name for name in candidates if not ChatModel.objects.filter(name=name).exists())
