import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import arena.models.catalog
import arena.models.datasets


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "published",
                    models.BooleanField(
                        default=False, help_text="Let anyone download its votes and conversations, not only staff."
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=arena.models.datasets._first_revision, editable=False),
                ),
                ("ready", models.BooleanField(default=True, editable=False)),
                ("is_exam", models.BooleanField(default=False, editable=False)),
                ("is_prompt_set", models.BooleanField(default=False, editable=False)),
                (
                    "reviewers",
                    models.CharField(
                        choices=[
                            ("nobody", "Nobody"),
                            ("staff", "Staff"),
                            ("link", "Staff, and people who have its link"),
                            ("anyone", "Anyone who can use this site"),
                        ],
                        default="nobody",
                        max_length=10,
                    ),
                ),
                ("review_key", models.CharField(default=arena.models.datasets.new_key, editable=False, max_length=32)),
                (
                    "second_vote_share",
                    models.FloatField(
                        default=0.2,
                        help_text="The share of battles that review gives to a second voter.",
                        validators=[arena.models.catalog.validate_amount, django.core.validators.MaxValueValidator(1)],
                    ),
                ),
            ],
            options={"ordering": ["name"]},
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("origin", models.TextField(default="", editable=False)),
                (
                    "base_url",
                    models.CharField(
                        help_text="It usually ends in /v1.",
                        max_length=500,
                        validators=[arena.models.catalog.validate_base_url],
                        verbose_name="base URL",
                    ),
                ),
                (
                    "api_key_env",
                    models.CharField(
                        blank=True,
                        help_text="The name of the environment variable that holds the key. Empty for a keyless server. Set it before you start the site.",
                        max_length=100,
                        validators=[arena.models.catalog.validate_key_variable],
                        verbose_name="key variable",
                    ),
                ),
                (
                    "first_token_timeout",
                    models.FloatField(
                        default=60,
                        help_text="In seconds.",
                        validators=[
                            arena.models.catalog.validate_amount,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                (
                    "total_timeout",
                    models.FloatField(
                        default=300,
                        help_text="In seconds.",
                        validators=[
                            arena.models.catalog.validate_amount,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                    ),
                ),
                (
                    "stream_usage",
                    models.BooleanField(
                        default=True, help_text="Ask for token counts. Turn off if the server refuses stream_options."
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        default=16,
                        help_text="The most calls at once. Battles are never held back; judges use what they leave.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "not_before",
                    models.DateTimeField(editable=False, help_text="It asked judges to wait until then.", null=True),
                ),
            ],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="PairingPlan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("gains", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                ("version", models.CharField(max_length=12, primary_key=True, serialize=False)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ChatModel",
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
                ("system_prompt", models.TextField(blank=True)),
                (
                    "weight",
                    models.FloatField(
                        default=1,
                        help_text="How often it is drawn, relative to the others.",
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "untagged_reasoning",
                    models.BooleanField(
                        default=False,
                        help_text="Its replies begin with reasoning that ends in &lt;/think&gt;, with no opening tag.",
                    ),
                ),
                ("last_reasoned_untagged", models.BooleanField(default=False, editable=False)),
                (
                    "retired",
                    models.BooleanField(
                        default=False,
                        help_text="Out of battles, and hidden by the leaderboard's switch. It keeps its votes.",
                    ),
                ),
                ("failures_in_a_row", models.PositiveIntegerField(default=0, editable=False)),
                ("resting_until", models.DateTimeField(editable=False, null=True)),
                ("last_error", models.TextField(default="", editable=False)),
                (
                    "alias_of",
                    models.ForeignKey(
                        blank=True,
                        help_text="Count its votes for this other model. Clear the field to part them again.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliases",
                        to="arena.chatmodel",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to="arena.endpoint"
                    ),
                ),
            ],
            options={"verbose_name": "model", "ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("done", models.BooleanField(default=False)),
                ("records", models.PositiveBigIntegerField()),
                (
                    "digest",
                    models.CharField(
                        help_text="Of its records, to recognise it at the start of another.", max_length=64
                    ),
                ),
                ("votes", models.PositiveBigIntegerField(default=0, help_text="How many it added.")),
                (
                    "screened",
                    models.BooleanField(default=False, help_text="The rules of exclusion apply to its votes."),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="arena.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Battle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "mode",
                    models.CharField(
                        choices=[("blind", "Blind"), ("side_by_side", "Side By Side"), ("direct_chat", "Direct Chat")],
                        default="blind",
                        max_length=12,
                    ),
                ),
                ("has_text", models.BooleanField(default=True, help_text="It has turns. Many public files have none.")),
                ("erased", models.BooleanField(default=False, help_text="Its text is gone.")),
                ("share_key", models.CharField(max_length=32, null=True)),
                ("question_id", models.CharField(max_length=200, null=True)),
                (
                    "identity",
                    models.BigIntegerField(help_text="Hashes the question id and the unordered pair.", null=True),
                ),
                ("prompt_hash", models.BigIntegerField(null=True)),
                ("language", models.CharField(default="", max_length=30)),
                ("sampling_probability", models.FloatField(help_text="Of this pair, when it was drawn.", null=True)),
                ("category", models.CharField(default="", max_length=200)),
                (
                    "model_a",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="arena.chatmodel",
                    ),
                ),
                (
                    "model_b",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="arena.chatmodel",
                    ),
                ),
                ("dataset", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="arena.dataset")),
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
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("open", "Anyone"),
                            ("invite", "People who have the invite link"),
                            ("sign-in", "People who sign in"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("invite_key", models.CharField(default=arena.models.datasets.new_key, editable=False, max_length=32)),
                ("secret_digest", models.CharField(default="", editable=False, max_length=64)),
                (
                    "open_signup",
                    models.BooleanField(
                        default=False, help_text="Anyone may create an account, without the invite link."
                    ),
                ),
                (
                    "side_by_side",
                    models.BooleanField(default=True, help_text="Offer battles between models that the voter names."),
                ),
                ("direct_chat", models.BooleanField(default=True, help_text="Offer a chat with one model.")),
                (
                    "voter_prompts_per_hour",
                    models.PositiveIntegerField(default=120, validators=[django.core.validators.MinValueValidator(1)]),
                ),
                (
                    "address_prompts_per_hour",
                    models.PositiveIntegerField(default=1200, validators=[django.core.validators.MinValueValidator(1)]),
                ),
                (
                    "max_generations",
                    models.PositiveIntegerField(
                        default=120,
                        help_text="The most prompts being answered at once. Others queue.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "max_queue",
                    models.PositiveIntegerField(default=240, help_text="With this many waiting, prompts are refused."),
                ),
                (
                    "daily_budget",
                    models.FloatField(
                        blank=True,
                        help_text="In dollars, for all calls that have prices.",
                        null=True,
                        validators=[arena.models.catalog.validate_amount],
                    ),
                ),
                (
                    "proof_of_work",
                    models.BooleanField(
                        default=False, help_text="A browser solves a puzzle for each battle. Needs TLS."
                    ),
                ),
                (
                    "moderation_model",
                    models.CharField(blank=True, help_text="Empty for the server's default.", max_length=200),
                ),
                (
                    "moderation_down",
                    models.CharField(
                        choices=[("refuse", "Refuse prompts"), ("allow", "Let prompts through unchecked")],
                        default="refuse",
                        max_length=10,
                    ),
                ),
                (
                    "daily_votes",
                    models.PositiveIntegerField(
                        default=500,
                        help_text="A voter's further votes on one day do not count.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "reading_speed",
                    models.PositiveIntegerField(
                        default=400, help_text="Characters a second. A faster vote does not count; 0 turns this off."
                    ),
                ),
                (
                    "terms",
                    models.TextField(
                        default="Your conversations and votes are stored on this site and sent to the models’ providers. The operator can read them, and may publish them under a pseudonym. Leave out anything private.",
                        help_text="Shown before the first prompt. In Markdown.",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="After this, a live battle's text is erased. Its vote stays.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "moderation_endpoint",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to="arena.endpoint"
                    ),
                ),
            ],
            options={"verbose_name": "site policy", "verbose_name_plural": "site policy"},
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("finish_reason", models.CharField(default="", max_length=40)),
                ("prompt_tokens", models.PositiveIntegerField(null=True)),
                ("completion_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("created", models.DateTimeField(null=True)),
                ("reserved", models.FloatField(help_text="Dollars set aside for it while it is written.", null=True)),
                ("first_token_seconds", models.FloatField(null=True)),
                ("length", models.PositiveIntegerField(default=0)),
                ("headers", models.PositiveIntegerField(default=0)),
                ("lists", models.PositiveIntegerField(default=0)),
                ("bold", models.PositiveIntegerField(default=0)),
                ("settings", models.JSONField(null=True)),
                ("error", models.TextField(default="")),
                ("reasoning", models.TextField(default="")),
                ("text", models.TextField(default="")),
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
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="replies", to="arena.chatmodel"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
                ("start", models.DateTimeField()),
                ("expires", models.DateTimeField()),
                ("amount", models.FloatField(default=0)),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("key", "start"), name="one_total")]},
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(editable=False, null=True)),
                ("lease", models.CharField(default="", editable=False, max_length=16)),
                ("attempts", models.PositiveIntegerField(default=0, editable=False)),
                ("number", models.PositiveSmallIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("streaming", "Streaming"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        default="done",
                        max_length=10,
                    ),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("discarded", models.BooleanField(default=False, help_text="Replaced by regenerating.")),
                ("created", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "digest",
                    models.BigIntegerField(help_text="Of imported text, to tell when a later row differs.", null=True),
                ),
                ("prompt", models.TextField()),
                (
                    "battle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turns", to="arena.battle"
                    ),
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
                    "reply_a",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="arena.reply"),
                ),
                (
                    "reply_b",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="arena.reply"),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note", models.TextField(default="")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("dismissed", models.BooleanField(default=False)),
                (
                    "battle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="arena.battle"
                    ),
                ),
                (
                    "reply",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="arena.reply"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="arena.turn"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveSmallIntegerField(default=1)),
                (
                    "winner",
                    models.CharField(
                        choices=[
                            ("model_a", "A is better"),
                            ("model_b", "B is better"),
                            ("tie", "Tie"),
                            ("both_bad", "Both are bad"),
                        ],
                        help_text="In terms of the battle's sides.",
                        max_length=12,
                    ),
                ),
                ("swapped", models.BooleanField(default=False, help_text="The voter saw the battle's model B as A.")),
                ("tstamp", models.FloatField(help_text="Unix time.", null=True)),
                ("comment", models.TextField(default="")),
                (
                    "battle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="votes", to="arena.battle"
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="votes", to="arena.dataset"
                    ),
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
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("identified", "A model said who it is, or who made it"),
                            ("failed", "A reply failed"),
                            ("stopped", "The replies were stopped before they ended"),
                            ("hasty", "The vote came faster than anyone could read"),
                            ("repeated", "The prompt was repeated far beyond the rest"),
                            ("capped", "The voter was over the daily cap"),
                            ("banned", "The voter is banned"),
                            ("implausible", "The voter’s votes are statistically implausible"),
                            ("named", "The voter could see the models’ names"),
                            ("revised", "The voter later changed this vote"),
                            ("operator", "Excluded by the operator"),
                        ],
                        max_length=30,
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("lifted", models.DateTimeField(null=True)),
                ("pardoned", models.BooleanField(default=False, help_text="It was the operator who lifted it.")),
                (
                    "vote",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="exclusions", to="arena.vote"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Voter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "standing",
                    models.CharField(
                        choices=[("usual", "Usual"), ("trusted", "Trusted"), ("banned", "Banned")],
                        default="usual",
                        max_length=7,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to="arena.dataset"),
                ),
            ],
        ),
        migrations.AddField(
            model_name="vote",
            name="voter",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="votes",
                to="arena.voter",
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(default=arena.models.datasets.new_key, max_length=32, unique=True)),
                ("turn", models.PositiveSmallIntegerField()),
                ("swapped", models.BooleanField()),
                ("served", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended", models.DateTimeField(null=True)),
                ("skipped", models.BooleanField(default=False)),
                (
                    "battle",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="arena.battle",
                    ),
                ),
                (
                    "voter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="arena.voter"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="battle",
            name="owner",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="battles",
                to="arena.voter",
            ),
        ),
        migrations.CreateModel(
            name="Acceptance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("terms", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="arena.terms")),
                (
                    "voter",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="acceptances",
                        to="arena.voter",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(
                condition=models.Q(("created__isnull", False)), fields=["created"], name="reply_created"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="turn_due"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(condition=models.Q(("created__isnull", False)), fields=["created"], name="turn_created"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("discarded", False)), fields=("battle", "number"), name="one_current_turn"
            ),
        ),
        migrations.AddConstraint(
            model_name="exclusion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("lifted", None)), fields=("vote", "reason"), name="one_exclusion_per_reason"
            ),
        ),
        migrations.AddIndex(model_name="voter", index=models.Index(fields=["name"], name="voter_name")),
        migrations.AddConstraint(
            model_name="voter",
            constraint=models.UniqueConstraint(fields=("dataset", "name"), name="one_voter_per_name"),
        ),
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(
                condition=models.Q(("voter__isnull", False)), fields=["voter", "tstamp"], name="vote_voter"
            ),
        ),
        migrations.AddIndex(
            model_name="vote",
            index=models.Index(
                condition=models.Q(("imported_by", None)),
                fields=["dataset", "imported_by", "tstamp"],
                name="vote_cast_here",
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                condition=models.Q(("imported_by", None)), fields=("battle", "voter"), name="one_vote_per_voter"
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("battle", "voter"), name="one_review_per_voter"),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(condition=models.Q(("owner__isnull", False)), fields=["owner"], name="battle_owner"),
        ),
        migrations.AddIndex(
            model_name="battle",
            index=models.Index(
                condition=models.Q(("has_text", True)), fields=["dataset", "id"], name="battle_with_text"
            ),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner__isnull", False)), fields=("question_id",), name="one_live_battle_per_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(
                condition=models.Q(("identity__isnull", False)),
                fields=("dataset", "identity"),
                name="one_battle_per_identity",
            ),
        ),
        migrations.AddConstraint(
            model_name="battle",
            constraint=models.UniqueConstraint(
                condition=models.Q(("share_key__isnull", False)), fields=("share_key",), name="one_share_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="acceptance",
            constraint=models.UniqueConstraint(fields=("voter", "terms"), name="one_acceptance"),
        ),
    ]
