from django.apps import AppConfig


class TiltyardConfig(AppConfig):
    name = "tiltyard"

    def ready(self) -> None:
        from arena import signals
        from judges import capacity
        from tiltyard import celery  # noqa: F401  Tasks must find this app's broker, not Celery's default.
        from tiltyard.imports import background
        from tiltyard.prompt_sets import answering, running

        signals.sweeping.connect(background.wake_if_due)
        signals.sweeping.connect(answering.wake_if_due)
        signals.sweeping.connect(running.wake_if_due)
        signals.model_renewed.connect(answering.follow_model)
        capacity.register(answering.endpoints_in_use)
