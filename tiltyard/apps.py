from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


class TiltyardConfig(AppConfig):
    name = "tiltyard"

    def ready(self) -> None:
        from arena import signals
        from judges.work import capacity
        from tiltyard.imports import background
        from tiltyard.operations import housekeeping
        from tiltyard.prompt_sets import answering, running

        signals.sweeping.connect(background.wake_if_due)
        signals.sweeping.connect(answering.wake_if_due)
        signals.sweeping.connect(running.wake_if_due)
        signals.sweeping.connect(housekeeping.wake_if_due)
        signals.text_erased.connect(answering.erase_copies)
        post_migrate.connect(_create_cache_table, sender=self)
        signals.model_renewed.connect(answering.follow_model)
        capacity.register(answering.endpoints_in_use)


def _create_cache_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)
