"""The form that plans a prompt set."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile

from arena.formats.prompts import MAX_PROMPTS
from arena.models import ChatModel
from arena.text.translation import gettext
from judges import versions
from tiltyard.models import PromptSet
from tiltyard.prompt_sets.material import Material
from tiltyard.prompt_sets.planning import Choices, plan


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class PlanForm(forms.Form):
    dataset = forms.CharField(
        label=gettext("Name"), max_length=100, help_text=gettext("A new name, or a prompt set to add to.")
    )
    prompts = forms.FileField(
        required=False, help_text=gettext("Text with one to a line, CSV, JSON Lines, or MT-Bench’s question.jsonl.")
    )
    typed = forms.CharField(
        label=gettext("Or paste them, one to a line"), required=False, widget=forms.Textarea({"rows": 4})
    )
    past = forms.IntegerField(
        label=gettext("Or this many of the arena’s past prompts"), required=False, min_value=1, max_value=MAX_PROMPTS
    )
    models = forms.MultipleChoiceField(
        label=gettext("Models to ask"),
        help_text=gettext("With none ticked and no answers brought, all are asked."),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    answers = forms.Field(
        label=gettext("Answers from elsewhere"),
        required=False,
        widget=_SeveralFiles,
        help_text=gettext("FastChat’s model_answer files, or tables of prompt, model and answer."),
    )
    pairs = forms.ChoiceField(
        required=False,
        choices=[("", gettext("As the set has them; all against all in a new one")), *PromptSet.Pairing.choices],
    )
    baseline = forms.CharField(required=False, help_text=gettext("For all against a baseline: that model’s name."))
    judges = forms.MultipleChoiceField(
        label=gettext("Judges to rule on all of it"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        able = {
            "models": ChatModel.objects.filter(endpoint__isnull=False, active=True),
            "judges": versions.active_judges(),
        }
        for name, rows in able.items():
            self.fields[name].choices = [(each.name, each.name) for each in rows]  # type: ignore[attr-defined]
            if not rows:
                del self.fields[name]

    def save(self) -> tuple[PromptSet, list[str]]:
        """The prompt set, which is not started, and remarks on the files."""
        given = self.cleaned_data
        material = Material(given["dataset"])
        if given["prompts"]:
            _read(material.add_prompts, given["prompts"])
        if given["typed"]:
            _read(material.add_prompts, SimpleUploadedFile("pasted.txt", given["typed"].encode()))
        if given["past"]:
            material.add_past(given["past"])
        for file in given["answers"] or ():
            _read(material.add_answers, file)
        choices = Choices(
            given.get("models", ()), given["pairs"], given["baseline"], judges=given.get("judges") or None
        )
        return plan(material, choices), material.remarks()


def _read(add: Callable[..., None], upload: UploadedFile) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"upload{''.join(Path(str(upload.name)).suffixes[-2:])[-20:]}"
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        add(path, name=upload.name)
