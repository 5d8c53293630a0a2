"""The options of an export, the same on the page, in the API and for the command."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rest_framework import serializers

from arena.errors import Refused
from arena.formats.writers import WRITERS, Batch
from arena.http import DatasetQuery
from tiltyard.exports.layouts import LAYOUTS
from tiltyard.exports.selection import Selection


class ExportQuery(DatasetQuery):
    filetype = serializers.ChoiceField(list(WRITERS), default="jsonl")
    layout = serializers.ChoiceField(list(LAYOUTS), default="default")
    since = serializers.DateField(required=False, help_text="The first day, in UTC.")
    until = serializers.DateField(required=False, help_text="The last day, in UTC.")
    model = serializers.CharField(required=False, help_text="Only battles with this model.")
    language = serializers.CharField(required=False, help_text="Such as `de` or `German`.")
    skip_excluded = serializers.BooleanField(default=False)
    public = serializers.BooleanField(
        required=False, help_text="Mask personal details and leave out flagged battles. Always so unless you are staff."
    )
    source = serializers.CharField(required=False, help_text="For `preferences`: `human` or a judge.")  # type: ignore[assignment]


class Export:
    """Iterate it for the bytes of a file. Afterwards it knows what the file holds."""

    def __init__(self, filetype: str, layout: str, **selection: Any) -> None:
        if selection.get("source", "human") != "human" and layout != "preferences":
            raise Refused("source chooses whose preference pairs to write, so it needs the preferences layout.")
        selection.setdefault("public", selection["dataset"].published)
        self.filetype, self.layout, self.selection = filetype, LAYOUTS[layout], Selection(**selection)
        self.rows = 0
        self.winners: Counter[str] = Counter()
        self.models: set[str] = set()
        self.languages: set[str] = set()
        self._batches = self.layout.batches(self.selection)

    def __iter__(self) -> Iterator[bytes]:
        return WRITERS[self.filetype](self.layout.schema, self.batches())

    def batches(self) -> Iterator[Batch]:
        for batch in self._batches:
            self.rows += len(batch)
            self.winners.update(row["winner"] for row in batch if "winner" in row)
            self.models.update(row[side] for row in batch for side in ("model_a", "model_b") if side in row)
            self.languages.update(row["language"] for row in batch if row.get("language"))
            yield batch
