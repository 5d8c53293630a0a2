import django.db.models.deletion
from django.db import migrations, models

import ratings.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("arena", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("kind", models.CharField(max_length=30)),
                ("options", models.TextField(help_text="As JSON with sorted keys.")),
                ("standing", models.BooleanField(help_text="Refreshed after every change, not only when asked for.")),
                ("stale", models.BooleanField(default=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reports", to="arena.dataset"
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("benchmark", models.CharField(max_length=200)),
                ("model", models.CharField(help_text="A model's name or server id, in lower case.", max_length=200)),
                ("value", models.FloatField()),
                ("error", models.FloatField(blank=True, null=True, verbose_name="standard error")),
                ("lower_is_better", models.BooleanField(default=False)),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("benchmark", "model"), name="one_score")]},
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("pinned", models.BooleanField(default=False)),
                ("error", models.TextField(default="")),
                ("result", ratings.models.OrderedJSONField(null=True)),
                (
                    "details",
                    ratings.models.OrderedJSONField(help_text="The bulky part, which only some pages read.", null=True),
                ),
                (
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="snapshots", to="ratings.report"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="report_due"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(fields=("dataset", "kind", "options"), name="one_report"),
        ),
    ]
