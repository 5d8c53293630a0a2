from django.apps import AppConfig


class JudgesConfig(AppConfig):
    name = "judges"

    def ready(self) -> None:
        from arena import signals
        from judges import erasure, grades, tagging, versions
        from judges.trust import report
        from judges.work import owed, spending, unvoted, worker
        from ratings import reports, scores, sources

        sources.register(versions.as_sources)
        reports.register("agreement", report.compute)
        reports.register("grades", grades.compute)
        scores.register(grades.as_columns)
        signals.text_erased.connect(erasure.erase_copies)
        signals.policy_changed.connect(spending.end_rests)
        signals.turn_begun.connect(unvoted.withdraw)
        signals.turn_ended.connect(unvoted.enqueue_for_turn)
        signals.vote_cast.connect(owed.enqueue_for_vote)
        signals.vote_cast.connect(tagging.enqueue_for_vote)
        signals.sweeping.connect(worker.wake_if_due)
        signals.sweeping.connect(tagging.wake_if_due)
