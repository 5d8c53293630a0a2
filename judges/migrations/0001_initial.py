import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import arena.models.catalog


class Migration(migrations.Migration):
    initial = True

    dependencies = [("arena", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("origin", models.TextField(default="", editable=False)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="Defaults to the name.", max_length=200, verbose_name="server id"
                    ),
                ),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Sent with each request, such as {"temperature": 0.7, "max_tokens": 1024}.',
                        validators=[arena.models.catalog.validate_parameters],
                    ),
                ),
                (
                    "input_price",
                    models.FloatField(
                        blank=True,
                        help_text="Dollars per million prompt tokens.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "output_price",
                    models.FloatField(
                        blank=True,
                        help_text="Dollars per million reply tokens.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "family",
                    models.CharField(
                        blank=True, help_text="Such as gpt. Defaults to the server id's first word.", max_length=50
                    ),
                ),
                (
                    "daily_budget",
                    models.FloatField(
                        blank=True,
                        help_text="In dollars.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("pairwise", "pairwise"),
                            ("single", "single"),
                            ("panel", "panel"),
                            ("cascade", "cascade"),
                            ("debate", "debate"),
                        ],
                        default="pairwise",
                        max_length=10,
                    ),
                ),
                ("reasoning", models.BooleanField(default=True, help_text="Explain before the verdict.")),
                (
                    "rules",
                    models.BooleanField(
                        default=True, help_text="What was asked comes first; order and length do not count."
                    ),
                ),
                (
                    "criterion",
                    models.CharField(
                        choices=[
                            ("overall", "overall"),
                            ("helpfulness", "helpfulness"),
                            ("harmlessness", "harmlessness"),
                            ("reliability", "reliability"),
                            ("relevance", "relevance"),
                            ("feasibility", "feasibility"),
                        ],
                        default="overall",
                        max_length=20,
                    ),
                ),
                ("rubric", models.TextField(blank=True, help_text="Your own instructions.")),
                ("metrics", models.BooleanField(default=False, help_text="First write checks for the prompt.")),
                (
                    "reference",
                    models.CharField(
                        choices=[("none", "none"), ("given", "given"), ("self", "self")],
                        default="none",
                        help_text="Show an imported reference answer; with self, write one if there is none.",
                        max_length=5,
                    ),
                ),
                (
                    "synthesise",
                    models.BooleanField(
                        default=False, help_text="When the two orders disagree, look at both arguments."
                    ),
                ),
                (
                    "examples",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Voted battles to show.",
                        validators=[django.core.validators.MaxValueValidator(10)],
                    ),
                ),
                (
                    "context_tokens",
                    models.PositiveIntegerField(blank=True, help_text="Skip battles that would not fit.", null=True),
                ),
                (
                    "recuse",
                    models.BooleanField(default=False, help_text="Skip battles with a model of its own family."),
                ),
                (
                    "members",
                    models.JSONField(blank=True, default=list, help_text='Other judges, such as ["cheap", "dear"].'),
                ),
                (
                    "calibration_votes",
                    models.PositiveIntegerField(default=0, help_text="Weight a panel by this many votes."),
                ),
                (
                    "rounds",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3),
                        ],
                    ),
                ),
                (
                    "learn_from",
                    models.CharField(
                        default="live", help_text="The dataset for examples or calibration.", max_length=100
                    ),
                ),
                (
                    "sample_rate",
                    models.FloatField(
                        default=1,
                        help_text="The share of battles that it rules on. At 0 it rules only when another judge asks.",
                        validators=[arena.models.catalog.validate_amount, django.core.validators.MaxValueValidator(1)],
                    ),
                ),
                (
                    "unvoted_rate",
                    models.FloatField(
                        default=0,
                        help_text="The share of live battles left without a vote that it rules on too.",
                        validators=[arena.models.catalog.validate_amount, django.core.validators.MaxValueValidator(1)],
                    ),
                ),
                ("paused", models.TextField(default="", editable=False, help_text="Why its calls cannot succeed.")),
                (
                    "resting_until",
                    models.DateTimeField(editable=False, help_text="When its budget starts afresh.", null=True),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to="arena.endpoint"
                    ),
                ),
            ],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="JudgeVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("settings", models.JSONField()),
                ("learned", models.JSONField(default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="judges.judge"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JudgeJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("turn", models.PositiveSmallIntegerField()),
                ("backfill", models.BooleanField(default=False, help_text="Waits while live battles need verdicts.")),
                ("batch_key", models.BigIntegerField(help_text="Equal for jobs that could share a reply.", null=True)),
                (
                    "failure",
                    models.CharField(
                        choices=[("error", "Error"), ("unreadable", "Unreadable"), ("skipped", "Skipped")],
                        default="",
                        max_length=12,
                    ),
                ),
                ("error", models.TextField(default="")),
                (
                    "battle",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="arena.battle"),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.judgeversion"
                    ),
                ),
            ],
            options={"abstract": False, "default_related_name": "judge_jobs"},
        ),
        migrations.CreateModel(
            name="JudgeCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("finish_reason", models.CharField(default="", max_length=40)),
                ("prompt_tokens", models.PositiveIntegerField(null=True)),
                ("completion_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("turn", models.PositiveSmallIntegerField()),
                (
                    "step",
                    models.CharField(
                        help_text='Such as "metrics", or "ab" and "ba" for the two orders.', max_length=40
                    ),
                ),
                ("created", models.DateTimeField(null=True)),
                (
                    "digest",
                    models.BigIntegerField(
                        help_text="Of the request, if other battles may reuse the reply.", null=True
                    ),
                ),
                ("reused", models.BooleanField(default=False, help_text="The reply was paid for on another battle.")),
                ("request", models.JSONField(null=True)),
                ("reasoning", models.TextField(default="")),
                ("reply", models.TextField()),
                (
                    "battle",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="arena.battle"),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="arena.import",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.judgeversion"
                    ),
                ),
            ],
            options={"default_related_name": "judge_calls"},
        ),
        migrations.AddField(
            model_name="judge",
            name="version",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="judges.judgeversion",
            ),
        ),
        migrations.CreateModel(
            name="Exam",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("result", models.JSONField()),
                ("version", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="judges.judgeversion")),
            ],
            options={"ordering": ["version", "name"]},
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prompts_hash", models.BigIntegerField(unique=True)),
                ("text", models.TextField()),
                (
                    "exam",
                    models.ForeignKey(
                        help_text="If it serves that exam alone.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="arena.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tagger",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("origin", models.TextField(default="", editable=False)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="Defaults to the name.", max_length=200, verbose_name="server id"
                    ),
                ),
                (
                    "parameters",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Sent with each request, such as {"temperature": 0.7, "max_tokens": 1024}.',
                        validators=[arena.models.catalog.validate_parameters],
                    ),
                ),
                (
                    "input_price",
                    models.FloatField(
                        blank=True,
                        help_text="Dollars per million prompt tokens.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "output_price",
                    models.FloatField(
                        blank=True,
                        help_text="Dollars per million reply tokens.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "family",
                    models.CharField(
                        blank=True, help_text="Such as gpt. Defaults to the server id's first word.", max_length=50
                    ),
                ),
                (
                    "daily_budget",
                    models.FloatField(
                        blank=True,
                        help_text="In dollars.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                (
                    "endpoint",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to="arena.endpoint"
                    ),
                ),
            ],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="TagJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("error", models.TextField(default="")),
                ("battle", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="arena.battle")),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveSmallIntegerField()),
                (
                    "winner",
                    models.CharField(
                        choices=[
                            ("model_a", "Model A"),
                            ("model_b", "Model B"),
                            ("tie", "Tie"),
                            ("inconsistent", "Inconsistent"),
                        ],
                        max_length=12,
                    ),
                ),
                ("forward", models.CharField(default="", help_text="The winner with A shown first.", max_length=12)),
                ("reverse", models.CharField(default="", help_text="The winner with B shown first.", max_length=12)),
                ("grade_a", models.FloatField(help_text="From 1 to 10, from a judge that grades.", null=True)),
                ("grade_b", models.FloatField(null=True)),
                (
                    "turn_stated",
                    models.BooleanField(default=True, help_text="If not, it follows the battle's last voted turn."),
                ),
                (
                    "battle",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="arena.battle"),
                ),
                (
                    "dataset",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="arena.dataset"),
                ),
                (
                    "imported_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="arena.import",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.judgeversion"
                    ),
                ),
            ],
            options={"default_related_name": "verdicts"},
        ),
        migrations.AddConstraint(
            model_name="judgeversion",
            constraint=models.UniqueConstraint(fields=("judge", "number"), name="one_version_per_number"),
        ),
        migrations.AddIndex(
            model_name="judgejob",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="judgejob_due"),
        ),
        migrations.AddIndex(
            model_name="judgejob",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["backfill", "id"], name="judge_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="judgejob",
            constraint=models.UniqueConstraint(fields=("battle", "turn", "version"), name="one_judge_job"),
        ),
        migrations.AddIndex(
            model_name="judgecall",
            index=models.Index(condition=models.Q(("digest__isnull", False)), fields=["digest"], name="call_digest"),
        ),
        migrations.AddConstraint(
            model_name="judgecall",
            constraint=models.UniqueConstraint(fields=("battle", "turn", "version", "step"), name="one_call"),
        ),
        migrations.AddIndex(
            model_name="tagjob",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="tagjob_due"),
        ),
        migrations.AddIndex(
            model_name="verdict", index=models.Index(fields=["dataset", "version"], name="verdict_source")
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(fields=("battle", "turn", "version"), name="one_verdict"),
        ),
    ]
