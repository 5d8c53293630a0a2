from django.apps import AppConfig


class RatingsConfig(AppConfig):
    name = "ratings"

    def ready(self) -> None:
        from arena import signals
        from ratings import leaderboard, planning, query, reports, screening

        reports.register("leaderboard", leaderboard.compute, standing=query.STANDING)
        reports.register("screening", screening.compute, standing=[{}])
        reports.register("pairing", planning.compute, standing=[{}])
        signals.dataset_changed.connect(reports.mark_stale)
        signals.sweeping.connect(reports.wake_if_due)
