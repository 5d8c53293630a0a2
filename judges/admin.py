"""Judges and tagging models in the admin."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from arena.admin.catalog import test_model
from arena.errors import Refused
from arena.text.translation import gettext
from judges import versions
from judges.models import Judge, Tagger


class JudgeForm(forms.ModelForm):
    def is_valid(self) -> bool:
        """Members, examples and weights can only be checked by making the version, so that is tried and undone."""
        if not super().is_valid():
            return False
        trial = Judge(**{field.attname: getattr(self.instance, field.attname) for field in Judge._meta.fields})
        try:
            with transaction.atomic():
                versions.save_judge(trial)
                transaction.set_rollback(True)
        except Refused as refusal:
            self.add_error(None, str(refusal))
        return not self.errors


@admin.register(Judge)
class JudgeAdmin(admin.ModelAdmin):
    form = JudgeForm
    actions = [test_model, "resume"]
    list_display = ["name", "strategy", "endpoint", "model", "version", "active", "state"]
    list_select_related = ["endpoint", "version__judge"]
    fieldsets = [
        (None, {"fields": ["name", "active", "strategy", "endpoint", "model", "parameters", "family"]}),
        (
            gettext("How it is asked"),
            {
                "classes": ["collapse"],
                "fields": [
                    "criterion",
                    "rubric",
                    "reasoning",
                    "rules",
                    "metrics",
                    "reference",
                    "synthesise",
                    "examples",
                ],
            },
        ),
        (
            gettext("Panel, cascade or debate"),
            {"classes": ["collapse"], "fields": ["members", "calibration_votes", "rounds", "learn_from"]},
        ),
        (
            gettext("Limits"),
            {
                "classes": ["collapse"],
                "fields": [
                    "sample_rate",
                    "unvoted_rate",
                    "daily_budget",
                    "input_price",
                    "output_price",
                    "context_tokens",
                    "recuse",
                ],
            },
        ),
    ]

    def state(self, judge: Judge) -> str:
        return judge.stoppage(detailed=True)

    def save_model(self, request: HttpRequest, obj: Judge, form: Any, change: bool) -> None:
        versions.save_judge(obj)

    @admin.action(description=gettext("Resume"), permissions=["change"])
    def resume(self, request: HttpRequest, queryset: QuerySet[Judge]) -> None:
        queryset.update(paused="")


@admin.register(Tagger)
class TaggerAdmin(admin.ModelAdmin):
    actions = [test_model]
    list_display = ["name", "endpoint", "model", "active"]
    exclude = ["family"]
