import uuid

import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import trials.models.record
import trials.models.trial


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("worker", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "trial_id",
                    models.BigIntegerField(
                        help_text="It may have been deleted.", primary_key=True, serialize=False
                    ),
                ),
                ("sequence", models.BigIntegerField()),
                ("outcomes", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Tile",
            fields=[
                ("key", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.CharField(max_length=64, unique=True)),
                ("name", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("archived", "Archived"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(default=False, help_text="Its outcomes are made up."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "seed",
                    models.CharField(
                        default=trials.models.trial.new_secret,
                        help_text="Of the random draws.",
                        max_length=64,
                    ),
                ),
                (
                    "id_key",
                    models.CharField(
                        default=trials.models.trial.new_secret,
                        help_text="Of allocation ids.",
                        max_length=64,
                    ),
                ),
                (
                    "settings",
                    models.JSONField(help_text="The design, without its arms or factors."),
                ),
                ("factors", models.TextField(default="null", help_text="As JSON.")),
                (
                    "version",
                    models.IntegerField(
                        default=1, help_text="Amendments so far, the first design too."
                    ),
                ),
                ("sequence", models.BigIntegerField(default=0, help_text="Allocations so far.")),
                (
                    "outcomes",
                    models.BigIntegerField(default=0, help_text="Rows in the outcome log so far."),
                ),
                (
                    "state",
                    models.BinaryField(default=b"", help_text="The engine's state, arms apart."),
                ),
                ("chain", models.CharField(help_text="The head of the hash chain.", max_length=64)),
                ("checkpoints", models.IntegerField(default=0)),
                (
                    "checkpoint_due",
                    models.BigIntegerField(default=0, help_text="A position in the record."),
                ),
                ("enrolled", models.BigIntegerField(default=0)),
                ("horizon", models.BigIntegerField(null=True)),
                ("spent", models.FloatField(default=0)),
                ("budget", models.FloatField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("enrolled__lte", models.F("horizon"))),
                        name="within_horizon",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "spent__lte",
                                django.db.models.expressions.CombinedExpression(
                                    models.F("budget"), "*", models.Value(1.000000001)
                                ),
                            )
                        ),
                        name="within_budget",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Allocation",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "sequence",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("sequence", models.BigIntegerField()),
                ("outcomes_seen", models.BigIntegerField()),
                ("design_version", models.IntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "digest",
                    models.CharField(help_text="Its link in the hash chain.", max_length=32),
                ),
                ("arm", models.IntegerField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("policy", "Drawn by the policy"),
                            ("manual", "Made by hand, not randomised"),
                            ("external", "Gathered elsewhere, not randomised"),
                        ],
                        max_length=10,
                    ),
                ),
                ("probability", models.FloatField(null=True)),
                (
                    "method",
                    models.SmallIntegerField(
                        default=0, help_text="Of the code that drew it, if any did."
                    ),
                ),
                (
                    "batch",
                    models.BigIntegerField(
                        help_text="The first sequence number of the same decision."
                    ),
                ),
                ("batch_size", models.IntegerField()),
                (
                    "eligible",
                    models.TextField(
                        blank=True, help_text="Arms' numbers, on a batch's first row."
                    ),
                ),
                ("combination", models.TextField(help_text="Its levels' numbers.", null=True)),
                ("generation", models.IntegerField(help_text="0 if it was not bred.", null=True)),
                ("subject", trials.models.record.SubjectField(max_length=200, null=True)),
                ("stratum", models.CharField(blank=True, max_length=200)),
                (
                    "actor",
                    models.CharField(blank=True, help_text="Who made it by hand.", max_length=200),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("observed", "Observed"),
                            ("missing", "Missing"),
                            ("void", "Void"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("value", models.FloatField(help_text="The outcome that counts.", null=True)),
                ("answered", models.BooleanField(default=False)),
                (
                    "answer",
                    models.FloatField(help_text="What was reported, counted or not.", null=True),
                ),
                ("observed_at", models.DateTimeField(null=True)),
                (
                    "revision",
                    models.IntegerField(default=0, help_text="Its rows in the outcome log."),
                ),
                (
                    "erased_at",
                    models.DateTimeField(help_text="When its subject was erased.", null=True),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["trial", "arm", "sequence"], name="allocations_of_an_arm"),
                    models.Index(
                        condition=models.Q(
                            ("status", "pending"),
                            ("status", "missing"),
                            ("status", "void"),
                            _connector="OR",
                        ),
                        fields=["trial", "status", "sequence"],
                        name="allocations_by_status",
                    ),
                    models.Index(
                        condition=models.Q(("combination__isnull", False)),
                        fields=["trial", "combination"],
                        name="combinations_tried",
                    ),
                    models.Index(
                        condition=models.Q(("origin", "manual")),
                        fields=["trial", "arm"],
                        name="made_by_hand",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("subject__isnull", False)),
                        fields=("subject", "trial"),
                        name="one_allocation_for_a_subject",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("status", "observed"), ("value__isnull", False)),
                            models.Q(
                                models.Q(("status", "observed"), _negated=True),
                                ("value__isnull", True),
                            ),
                            _connector="OR",
                        ),
                        name="observed_has_a_value",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "version",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="amendments",
                        to="trials.trial",
                    ),
                ),
                ("version", models.IntegerField()),
                ("allocations_seen", models.BigIntegerField()),
                ("outcomes_seen", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "digest",
                    models.CharField(help_text="Its link in the hash chain.", max_length=32),
                ),
                ("changes", models.TextField(help_text="As JSON.")),
                ("actor", models.CharField(max_length=200)),
                ("reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "role",
                    models.CharField(
                        choices=[("client", "Client"), ("analyst", "Analyst"), ("admin", "Admin")],
                        max_length=10,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="trials.trial",
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "hint",
                    models.CharField(
                        help_text="Its last characters, to tell keys apart.", max_length=8
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "number",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="arms",
                        to="trials.trial",
                    ),
                ),
                ("number", models.IntegerField()),
                ("key", models.CharField(max_length=200)),
                ("design", models.TextField(help_text="As JSON.")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("trial"), models.F("key"), name="one_arm_for_a_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=200)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("changed", "Changed"),
                            ("corrected", "Corrected"),
                            ("overrode", "Overrode"),
                            ("erased", "Erased"),
                            ("imported", "Imported"),
                            ("exported", "Exported"),
                            ("revoked", "Revoked"),
                            ("deleted", "Deleted"),
                        ],
                        max_length=10,
                    ),
                ),
                ("what", models.TextField(help_text="In words, and never with a subject's id.")),
                ("reason", models.TextField(blank=True)),
                (
                    "sequence",
                    models.BigIntegerField(
                        help_text="Of the allocation that it is about.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "number",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("number", models.IntegerField()),
                ("design_version", models.IntegerField()),
                ("allocations_seen", models.BigIntegerField()),
                ("outcomes_seen", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                ("state", models.BinaryField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["trial", "allocations_seen"], name="checkpoints_by_age")
                ],
            },
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("client", "Client"), ("analyst", "Analyst"), ("admin", "Admin")],
                        max_length=10,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="trials.trial",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "digest",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("digest", models.CharField(help_text="Of its parsed rows.", max_length=64)),
                ("actor", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("function", models.CharField(help_text="Its dotted path.", max_length=200)),
                ("parameters", models.JSONField()),
                (
                    "trial",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="trials.trial",
                    ),
                ),
                ("actor", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("alive_at", models.DateTimeField(null=True)),
                ("progress", models.FloatField(default=0, help_text="From 0 to 1.")),
                (
                    "result",
                    models.JSONField(help_text="If it failed, a problem document.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Look",
            fields=[
                (
                    "trial",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="trials.trial",
                    ),
                ),
                ("outcomes", models.BigIntegerField(default=0, help_text="How many counted then.")),
                (
                    "first_act",
                    models.IntegerField(help_text="The first version that a rule made.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "number",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("allocations_seen", models.BigIntegerField()),
                ("design_version", models.IntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "digest",
                    models.CharField(help_text="Its link in the hash chain.", max_length=32),
                ),
                ("sequence", models.BigIntegerField(help_text="Of its allocation.")),
                ("revision", models.IntegerField(help_text="1 for the allocation's first row.")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("report", "Reported"),
                            ("held", "Reported, and held until the window closes"),
                            ("expiry", "The window closed"),
                            ("late", "Reported after the window"),
                            ("correction", "Corrected"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("observed", "Observed"),
                            ("missing", "Missing"),
                            ("void", "Void"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "value",
                    models.FloatField(help_text="The outcome that counts from here on.", null=True),
                ),
                (
                    "answer",
                    models.FloatField(help_text="What was reported, counted or not.", null=True),
                ),
                ("observed_at", models.DateTimeField(null=True)),
                ("arm", models.IntegerField()),
                ("combination", models.TextField(null=True)),
                ("generation", models.IntegerField(null=True)),
                ("external", models.BooleanField()),
                (
                    "status_before",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("observed", "Observed"),
                            ("missing", "Missing"),
                            ("void", "Void"),
                        ],
                        max_length=10,
                    ),
                ),
                ("value_before", models.FloatField(null=True)),
                ("actor", models.CharField(blank=True, max_length=200)),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("trial", "sequence", "revision"),
                        name="one_outcome_for_an_allocation",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Preparation",
            fields=[
                (
                    "trial",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="trials.trial",
                    ),
                ),
                ("position", models.BigIntegerField(default=0)),
                (
                    "queued_at",
                    models.DateTimeField(help_text="Set while a task is on its way.", null=True),
                ),
                ("prepared_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="Of caller and key.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "fingerprint",
                    models.CharField(help_text="Of key, address and body.", max_length=64),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("result", models.TextField(help_text="As JSON.")),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Totals",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "trial",
                        "arm",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="totals",
                        to="trials.trial",
                    ),
                ),
                ("arm", models.IntegerField()),
                ("changed_at", models.BigIntegerField(help_text="A position in the record.")),
                ("state", models.BinaryField(help_text="The engine's state of this arm.")),
                ("allocated", models.BigIntegerField()),
                ("pending", models.PositiveBigIntegerField()),
                ("observed", models.PositiveBigIntegerField()),
                ("missing", models.PositiveBigIntegerField()),
                ("void", models.PositiveBigIntegerField()),
                ("enrolled", models.PositiveBigIntegerField()),
                ("capacity", models.BigIntegerField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "allocated",
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        django.db.models.expressions.CombinedExpression(
                                            models.F("pending"), "+", models.F("observed")
                                        ),
                                        "+",
                                        models.F("missing"),
                                    ),
                                    "+",
                                    models.F("void"),
                                ),
                            )
                        ),
                        name="counts_add_up",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("enrolled__lte", models.F("capacity"))),
                        name="within_capacity",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="trials.trial",
                    ),
                ),
                ("owner", models.CharField(help_text="An actor's identity.", max_length=200)),
                ("size", models.BigIntegerField(help_text="In bytes.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="UploadChunk",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "upload",
                        "number",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="trials.upload",
                    ),
                ),
                ("number", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
        ),
    ]
