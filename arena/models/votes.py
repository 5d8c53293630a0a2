"""Votes, and the ledger of those that do not count."""

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from arena.models.battles import Battle
from arena.models.datasets import Dataset, Importable, Voter, new_key


class Winner(models.TextChoices):
    MODEL_A = "model_a", "A is better"
    MODEL_B = "model_b", "B is better"
    TIE = "tie", "Tie"
    BOTH_BAD = "both_bad", "Both are bad"


class Vote(Importable):
    # The battle's dataset again, so that a dataset's newest votes are one index range.
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="votes")
    battle = models.ForeignKey(Battle, models.CASCADE, related_name="votes")
    voter = models.ForeignKey(Voter, models.PROTECT, null=True, db_index=False, related_name="votes")
    turn = models.PositiveSmallIntegerField(default=1)
    winner = models.CharField(max_length=12, choices=Winner, help_text="In terms of the battle's sides.")
    swapped = models.BooleanField(default=False, help_text="The voter saw the battle's model B as A.")
    tstamp = models.FloatField(null=True, help_text="Unix time.")
    comment = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["battle", "voter"], condition=Q(imported_by=None), name="one_vote_per_voter"
            )
        ]
        indexes = [models.Index(fields=["voter"], condition=Q(voter__isnull=False), name="vote_voter")]

    def __str__(self) -> str:
        return f"Vote {self.pk}"

    @staticmethod
    def that_count() -> Q:
        """A filter for the votes that no exclusion is in force on."""
        return ~Q(Exists(Exclusion.objects.in_force().filter(vote=OuterRef("pk"))))


class ExclusionQuerySet(models.QuerySet["Exclusion"]):
    def in_force(self) -> "ExclusionQuerySet":
        return self.filter(lifted=None)


class Exclusion(models.Model):
    """Why a vote is left out of the statistics. Lifting it keeps the record."""

    class Reason(models.TextChoices):
        STOPPED = "stopped", "The replies were stopped before they ended"
        NAMED = "named", "The voter could see the models' names"
        REVISED = "revised", "The voter later changed this vote"
        OPERATOR = "operator", "Excluded by the operator"

    vote = models.ForeignKey(Vote, models.CASCADE, related_name="exclusions")
    reason = models.CharField(max_length=30, choices=Reason)
    created = models.DateTimeField(auto_now_add=True)
    lifted = models.DateTimeField(null=True)

    objects = ExclusionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["vote", "reason"], condition=Q(lifted=None), name="one_exclusion_per_reason"
            )
        ]


class Review(models.Model):
    """A stored battle that was put before a voter, who may vote on it or skip it, once."""

    key = models.CharField(max_length=32, unique=True, default=new_key)
    battle = models.ForeignKey(Battle, models.CASCADE, db_index=False, related_name="reviews")
    voter = models.ForeignKey(Voter, models.CASCADE, related_name="reviews")
    turn = models.PositiveSmallIntegerField()
    swapped = models.BooleanField()
    served = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True)
    skipped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["battle", "voter"], name="one_review_per_voter")]
