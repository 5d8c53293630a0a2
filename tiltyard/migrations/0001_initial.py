import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("arena", "0001_initial"),
        ("judges", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PromptSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("active", models.BooleanField(default=False, help_text="Its work may be taken up.")),
                (
                    "pairing",
                    models.CharField(
                        choices=[
                            ("all", "All against all"),
                            ("baseline", "All against a baseline"),
                            ("swiss", "A Swiss tournament"),
                        ],
                        default="all",
                        max_length=10,
                    ),
                ),
                (
                    "rounds",
                    models.PositiveSmallIntegerField(default=1, help_text="How many a Swiss tournament is to have."),
                ),
                (
                    "schedule",
                    models.JSONField(default=list, help_text="For each round so far, its pairs of model keys."),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="arena.chatmodel"
                    ),
                ),
                ("contestants", models.ManyToManyField(related_name="+", to="arena.chatmodel")),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="prompt_set", to="arena.dataset"
                    ),
                ),
                ("judges", models.ManyToManyField(related_name="+", to="judges.judge")),
            ],
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("question_id", models.CharField(max_length=200)),
                ("category", models.CharField(default="", max_length=200)),
                ("language", models.CharField(default="", max_length=30)),
                (
                    "unpaired",
                    models.BooleanField(default=True, help_text="It may have answers that are in no battle yet."),
                ),
                ("turns", models.JSONField()),
                (
                    "origin",
                    models.ForeignKey(
                        help_text="If a voter wrote it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="arena.battle",
                    ),
                ),
                (
                    "prompt_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompts",
                        to="tiltyard.promptset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("name", models.TextField()),
                ("stored_as", models.CharField(max_length=40)),
                ("dataset_name", models.CharField(max_length=100)),
                ("options", models.JSONField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("stage", models.CharField(default="Waiting", max_length=20)),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("total", models.PositiveBigIntegerField(null=True)),
                ("failed", models.BooleanField(default=False)),
                ("summary", models.TextField(default="")),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="upload_due")
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("done", models.BooleanField(default=False)),
                ("declined", models.BooleanField(default=False, help_text="The model cannot take this prompt.")),
                ("error", models.TextField(default="")),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="arena.chatmodel"
                    ),
                ),
                ("replies", models.ManyToManyField(related_name="answers", to="arena.reply")),
                (
                    "prompt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="tiltyard.prompt",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="answer_due")
                ],
                "constraints": [models.UniqueConstraint(fields=("prompt", "model"), name="one_answer_per_model")],
            },
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(fields=("prompt_set", "question_id"), name="one_prompt_per_id"),
        ),
    ]
