"""How the apps above hear from this one, which may not import them."""

from django.dispatch import Signal

vote_cast = Signal()
"""Sent with `vote` inside its transaction, so that the work it causes is stored with it."""

dataset_changed = Signal()
"""Sent with `dataset_id` when anything that its statistics rest on has changed, and `votes=False` if that was
only a judge's work."""

turn_begun = Signal()
"""Sent with `turn` inside its transaction when a live battle goes on: a follow-up, or a turn done again."""

turn_ended = Signal()
"""Sent with `turn` inside the transaction that stores its replies."""

model_renewed = Signal()
"""Sent with `model` and `past` when a model's settings change, and `past` has taken over its battles and replies."""

text_erased = Signal()
"""Sent with the keys of `battles` inside the transaction that erases them, for each app to erase its copies."""

policy_changed = Signal()
"""Sent when the operator has saved the site's policy."""

sweeping = Signal()
"""Sent about once a second, for each app to wake workers for what is due."""


def every_dataset_changed(*, votes: bool = True) -> None:
    from arena.models import Dataset

    for dataset_id in Dataset.objects.values_list("pk", flat=True):
        dataset_changed.send(None, dataset_id=dataset_id, votes=votes)
