"""The upload form."""

import secrets
from typing import Any

from django import forms
from django.utils import timezone

from arena.errors import Refused
from arena.formats.columns import parse_mapping
from arena.text.cleaning import storable
from arena.text.translation import gettext
from tiltyard.models import Upload


class UploadForm(forms.Form):
    file = forms.FileField(help_text="CSV, TSV, JSON, JSON Lines or Parquet, gzipped or not.")
    name = forms.CharField(
        label=gettext("Into the dataset"), max_length=100, help_text=gettext("A new name, or one to add to.")
    )
    judge = forms.CharField(
        label=gettext("As the verdicts of"),
        max_length=100,
        required=False,
        help_text=gettext("A judge’s name. Empty for people’s votes."),
    )
    orders = forms.ChoiceField(
        required=False,
        choices=[
            ("", gettext("Tell from the file")),
            ("presented", gettext("As presented")),
            ("combined", gettext("Already combined")),
        ],
        help_text=gettext("Whether a judge’s rows give the sides in the order that it saw them."),
    )
    columns = forms.CharField(
        required=False, help_text=gettext("For other names, such as model_a=first_model, winner=pick.")
    )
    dates = forms.ChoiceField(
        required=False,
        choices=[("", gettext("Refuse if unclear")), ("dmy", gettext("Day first")), ("mdy", gettext("Month first"))],
    )
    encoding = forms.CharField(
        required=False, max_length=40, help_text=gettext("If it is not Unicode, such as cp1252.")
    )
    screen = forms.BooleanField(label=gettext("Apply the rules of exclusion, as to live votes"), required=False)
    skip_invalid = forms.BooleanField(label=gettext("Skip invalid rows"), required=False)

    def clean_columns(self) -> dict[str, str]:
        try:
            return parse_mapping([self.cleaned_data["columns"]])
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def save(self) -> Upload:
        options: dict[str, Any] = dict(self.cleaned_data)
        file, dataset_name = options.pop("file"), options.pop("name")
        options["dates"] = options["dates"] or None
        upload = Upload(name=storable(file.name), dataset_name=dataset_name, options=options)
        upload.stored_as, upload.due_at = secrets.token_hex(16), timezone.now()
        upload.path.parent.mkdir(exist_ok=True)
        with upload.path.open("wb") as stored:
            stored.writelines(file.chunks())
        upload.save()
        return upload
