import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import recommender.models.base
import recommender.models.comparisons
import recommender.models.experiments
import recommender.models.impressions


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("time", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Credit",
            fields=[
                ("event", models.BigIntegerField(primary_key=True, serialize=False)),
                ("day", models.DateField(db_index=True)),
                ("placement", recommender.models.base.KeyField(max_length=50)),
                ("algorithm", recommender.models.base.KeyField(max_length=50)),
                ("wait", models.DurationField()),
                ("imported", models.BooleanField(default=False)),
                ("currency", models.CharField(blank=True, max_length=12)),
                ("carts", models.SmallIntegerField(default=0)),
                ("orders", models.SmallIntegerField(default=0)),
                ("revenue", models.DecimalField(decimal_places=4, default=0, max_digits=32)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("split", "Split: each visitor gets one arm, and what they buy is compared"),
                            (
                                "interleaved",
                                "Interleaved: two algorithms share each list, and clicks are compared",
                            ),
                        ],
                        default="split",
                        max_length=12,
                        verbose_name="method",
                    ),
                ),
                (
                    "metric",
                    models.CharField(
                        choices=[
                            ("revenue", "revenue per visitor"),
                            ("conversion", "conversion"),
                            ("items", "items per visitor"),
                            ("order-value", "order value"),
                            ("clicks", "click rate"),
                        ],
                        default="revenue",
                        help_text="The verdict rests on this one. An interleaved test always goes by clicks.",
                        max_length=12,
                        verbose_name="main metric",
                    ),
                ),
                (
                    "target",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="It sets how long the test should run. Half the lift takes four times the visitors.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="smallest lift that matters, in %",
                    ),
                ),
                (
                    "starts",
                    models.DateTimeField(
                        blank=True,
                        help_text="Leave it empty to start when you press Start.",
                        null=True,
                        verbose_name="start",
                    ),
                ),
                (
                    "ends",
                    models.DateTimeField(
                        blank=True,
                        help_text="Leave it empty to run until you press Stop.",
                        null=True,
                        verbose_name="end",
                    ),
                ),
                ("launched", models.BooleanField(default=False, editable=False)),
                (
                    "salt",
                    models.CharField(
                        default=recommender.models.experiments.new_salt, editable=False, max_length=32
                    ),
                ),
            ],
            options={
                "verbose_name": "A/B test",
                "verbose_name_plural": "A/B tests",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, verbose_name="file")),
                ("author", models.CharField(blank=True, max_length=255, verbose_name="by")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("uploaded", "not imported yet"),
                            ("waiting", "waiting"),
                            ("running", "importing"),
                            ("done", "imported"),
                            ("failed", "failed"),
                            ("undoing", "being undone"),
                            ("undone", "undone"),
                        ],
                        default="uploaded",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date")),
                ("changed", models.DateTimeField(default=django.utils.timezone.now)),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("options", models.JSONField(default=dict)),
                ("report", models.JSONField(default=dict)),
                ("after_event", models.BigIntegerField(default=0)),
                ("since", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "import",
                "verbose_name_plural": "imports",
                "ordering": ["-pk"],
                "default_permissions": ("add", "delete", "view"),
            },
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                ("key", recommender.models.base.KeyField(max_length=191, primary_key=True, serialize=False)),
                ("parent", recommender.models.base.KeyField(blank=True, max_length=191)),
                ("reference", models.TextField(blank=True)),
                ("title", models.TextField()),
                ("text", models.TextField(blank=True)),
                ("brand", models.TextField(blank=True)),
                ("category_lines", models.TextField(blank=True)),
                ("price", models.FloatField(null=True)),
                ("added", models.DateTimeField(null=True)),
                ("listed", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="Lock",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("holder", models.CharField(max_length=200)),
                ("expires", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="OptOut",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("erased_from", models.DateTimeField(null=True)),
                ("erased_until", models.DateTimeField(null=True)),
                ("objects_to_profiling", models.BooleanField(db_index=True, default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Placement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True, verbose_name="name in templates")),
                ("title", models.CharField(blank=True, max_length=200, verbose_name="heading")),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("for-you", "What this visitor is most likely to buy next"),
                            ("discover", "What they would like among products that are new to them"),
                            ("similar", "Alternatives to a product"),
                            ("complements", "What goes with a product or a cart"),
                            ("buy-again", "Past purchases that are due again"),
                            ("trending", "What sells now"),
                            ("recently-viewed", "The visitor's own views"),
                        ],
                        default="for-you",
                        max_length=20,
                        verbose_name="shows",
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="on")),
                (
                    "count",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="number of products",
                    ),
                ),
                (
                    "algorithm",
                    models.CharField(blank=True, default="auto", max_length=50, verbose_name="algorithm"),
                ),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("stand_in", models.CharField(blank=True, editable=False, max_length=70)),
                (
                    "diversity",
                    models.FloatField(
                        default=0.2,
                        help_text="From 0 to 1: how hard to avoid showing near-copies of one product side by side.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="variety",
                    ),
                ),
                (
                    "newcomer_share",
                    models.FloatField(
                        default=0.1,
                        help_text="From 0 to 1: the share of lists whose last slot goes to a product that is new.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="room for new products",
                    ),
                ),
            ],
            options={
                "verbose_name": "placement",
                "verbose_name_plural": "placements",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("widgets_on", models.BooleanField(default=True, verbose_name="show widgets")),
                ("tracking_on", models.BooleanField(default=True, verbose_name="track visitors")),
                (
                    "attribution_days",
                    models.PositiveSmallIntegerField(
                        default=7,
                        help_text="A purchase is credited to a widget if that product was clicked there within this time.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="attribution window in days",
                    ),
                ),
                (
                    "train_every_hours",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="0 trains only when you ask.",
                        validators=[django.core.validators.MaxValueValidator(720)],
                        verbose_name="hours between trainings",
                    ),
                ),
                (
                    "train_at_hour",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="From 0 to 23, in the shop's time zone. More frequent trainings count from this hour.",
                        validators=[django.core.validators.MaxValueValidator(23)],
                        verbose_name="hour of the day to train at",
                    ),
                ),
                ("revision", models.UUIDField(default=uuid.uuid4, editable=False)),
            ],
            options={
                "verbose_name": "preferences",
                "verbose_name_plural": "preferences",
            },
        ),
        migrations.CreateModel(
            name="Refund",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("batch", models.IntegerField(db_index=True)),
                ("person", recommender.models.base.KeyField(blank=True, db_index=True, max_length=191)),
                ("event", models.BigIntegerField(db_index=True)),
                ("quantity", models.DecimalField(decimal_places=3, max_digits=12)),
                ("fingerprint", models.BigIntegerField(db_index=True, null=True)),
                ("before", models.DecimalField(decimal_places=3, max_digits=12)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ReplacedRating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", recommender.models.base.KeyField(db_index=True, max_length=191)),
                ("product", recommender.models.base.KeyField(max_length=191)),
                ("value", models.FloatField()),
                ("review", models.TextField(blank=True)),
                ("time", models.DateTimeField()),
                ("batch", models.IntegerField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("full", "full training"),
                            ("partial", "partial training"),
                            ("comparison", "comparison"),
                        ],
                        default="full",
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                ("algorithms", models.JSONField(default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting"),
                            ("running", "running"),
                            ("succeeded", "succeeded"),
                            ("failed", "failed"),
                        ],
                        default="waiting",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("spread", models.BooleanField(default=False)),
                ("progress", models.FloatField(default=0, verbose_name="progress")),
                ("step", models.CharField(blank=True, max_length=200, verbose_name="step")),
                ("error", models.TextField(blank=True, verbose_name="error")),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="asked for"),
                ),
                ("started", models.DateTimeField(null=True, verbose_name="started")),
                ("finished", models.DateTimeField(null=True, verbose_name="finished")),
                ("events", models.BigIntegerField(default=0, verbose_name="events")),
                ("customers", models.IntegerField(default=0, verbose_name="customers")),
                ("products", models.IntegerField(default=0, verbose_name="products")),
            ],
            options={
                "verbose_name": "training run",
                "verbose_name_plural": "training runs",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="SalesTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("placement", recommender.models.base.KeyField(max_length=50)),
                ("algorithm", recommender.models.base.KeyField(max_length=50)),
                ("currency", models.CharField(blank=True, max_length=12)),
                ("carts", models.BigIntegerField(default=0)),
                ("orders", models.BigIntegerField(default=0)),
                ("revenue", models.DecimalField(decimal_places=4, default=0, max_digits=32)),
            ],
            options={
                "verbose_name": "overview",
                "verbose_name_plural": "overview",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "of",
                    models.CharField(
                        choices=[("customers", "customer segment"), ("products", "product group")],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                ("number", models.SmallIntegerField(verbose_name="number")),
                ("size", models.IntegerField(verbose_name="size")),
                ("products", models.JSONField(verbose_name="typical products")),
                ("brands", models.JSONField(verbose_name="brands")),
                ("keywords", models.JSONField(verbose_name="keywords")),
                ("made", models.DateTimeField(verbose_name="made")),
                ("current", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "segment",
                "verbose_name_plural": "segments",
                "ordering": ["of", "number"],
            },
        ),
        migrations.CreateModel(
            name="StaleDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="TrafficTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("since", models.DateTimeField()),
                ("placement", recommender.models.base.KeyField(max_length=50)),
                ("algorithm", recommender.models.base.KeyField(max_length=50)),
                ("fallback", models.CharField(blank=True, max_length=12)),
                ("impressions", models.BigIntegerField(default=0)),
                ("seen", models.BigIntegerField(default=0)),
                ("clicks", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("index", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "index"), name="recommender_one_chunk")
                ],
            },
        ),
        migrations.CreateModel(
            name="Click",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("impression", models.UUIDField()),
                ("position", models.SmallIntegerField(verbose_name="position")),
                ("person", recommender.models.base.KeyField(max_length=191, verbose_name="person")),
                ("product", recommender.models.base.KeyField(max_length=191, verbose_name="product")),
                ("placement", models.CharField(max_length=50, verbose_name="placement")),
                ("algorithm", models.CharField(max_length=50, verbose_name="algorithm")),
                (
                    "time",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="time"
                    ),
                ),
            ],
            options={
                "verbose_name": "click",
                "verbose_name_plural": "clicks",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("person", "impression", "position"), name="recommender_one_click"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "person",
                    recommender.models.base.KeyField(blank=True, max_length=191, verbose_name="person"),
                ),
                ("product", recommender.models.base.KeyField(max_length=191, verbose_name="product")),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[(0, "view"), (1, "wishlist"), (2, "cart"), (3, "purchase")],
                        verbose_name="kind",
                    ),
                ),
                ("time", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                (
                    "route",
                    models.SmallIntegerField(
                        choices=[
                            (0, "unknown"),
                            (1, "browsing"),
                            (2, "search"),
                            (3, "direct"),
                            (4, "widget"),
                        ],
                        default=0,
                        verbose_name="reached by",
                    ),
                ),
                ("seconds", models.FloatField(default=0, verbose_name="reading time")),
                (
                    "order",
                    recommender.models.base.KeyField(
                        blank=True, max_length=191, null=True, verbose_name="order"
                    ),
                ),
                (
                    "line",
                    recommender.models.base.KeyField(blank=True, max_length=191, verbose_name="order line"),
                ),
                (
                    "variant",
                    recommender.models.base.KeyField(blank=True, max_length=191, verbose_name="variant"),
                ),
                (
                    "quantity",
                    models.DecimalField(decimal_places=3, default=1, max_digits=12, verbose_name="quantity"),
                ),
                (
                    "refunded",
                    models.DecimalField(
                        decimal_places=3, default=0, max_digits=12, verbose_name="quantity refunded"
                    ),
                ),
                (
                    "price",
                    models.DecimalField(
                        blank=True, decimal_places=4, max_digits=18, null=True, verbose_name="unit price"
                    ),
                ),
                ("currency", models.CharField(blank=True, max_length=12, verbose_name="currency")),
                ("fingerprint", models.BigIntegerField(editable=False, null=True, unique=True)),
                ("batch", models.IntegerField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
                "indexes": [
                    models.Index(fields=["person", "time"], name="recommender_event_person"),
                    models.Index(fields=["kind", "time"], name="recommender_event_time"),
                    models.Index(fields=["order"], name="recommender_event_order"),
                ],
            },
        ),
        migrations.CreateModel(
            name="StoredReport",
            fields=[
                (
                    "experiment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="stored_report",
                        serialize=False,
                        to="recommender.experiment",
                    ),
                ),
                ("figures", models.TextField()),
                ("made", models.DateTimeField()),
                ("is_final", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="name")),
                (
                    "shows",
                    models.CharField(
                        choices=[
                            ("nothing", "No widget"),
                            ("current", "Recommendations"),
                            ("best-sellers", "Best sellers"),
                            ("algorithm", "An algorithm of your choice"),
                        ],
                        default="current",
                        max_length=12,
                        verbose_name="shows",
                    ),
                ),
                ("algorithm", models.CharField(blank=True, max_length=50, verbose_name="algorithm")),
                ("settings", models.JSONField(blank=True, default=dict)),
                (
                    "share",
                    models.PositiveSmallIntegerField(
                        default=50,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="share of visitors",
                    ),
                ),
                ("frozen", models.JSONField(default=dict, editable=False)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="arms",
                        to="recommender.experiment",
                    ),
                ),
            ],
            options={
                "verbose_name": "arm",
                "verbose_name_plural": "arms",
                "ordering": ["pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Impression",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=recommender.models.impressions.timely_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("person", recommender.models.base.KeyField(max_length=191, verbose_name="person")),
                ("placement", models.CharField(max_length=50, verbose_name="placement")),
                ("algorithm", models.CharField(max_length=50, verbose_name="algorithm")),
                ("products", models.JSONField(verbose_name="products")),
                ("filled", models.SmallIntegerField(default=0, verbose_name="products from the fallback")),
                (
                    "fallback",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "no fallback"),
                            ("untrained", "the algorithm has no model yet"),
                            ("broken", "the model could not be used"),
                            ("short", "the algorithm had too few available products to offer"),
                            ("busy", "the server was too busy"),
                        ],
                        max_length=12,
                        verbose_name="cause of the fallback",
                    ),
                ),
                ("seen", models.BooleanField(default=False, verbose_name="came on screen")),
                (
                    "time",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="time"
                    ),
                ),
            ],
            options={
                "verbose_name": "impression",
                "verbose_name_plural": "impressions",
                "indexes": [models.Index(fields=["person"], name="recommender_impression_person")],
            },
        ),
        migrations.CreateModel(
            name="Interleaving",
            fields=[
                ("impression", models.UUIDField(primary_key=True, serialize=False)),
                ("teams", models.CharField(max_length=100)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interleavings",
                        to="recommender.experiment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="experiment",
            name="placements",
            field=models.ManyToManyField(
                related_name="experiments", to="recommender.placement", verbose_name="placements"
            ),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", recommender.models.base.KeyField(max_length=191, verbose_name="person")),
                ("product", recommender.models.base.KeyField(max_length=191, verbose_name="product")),
                ("value", models.FloatField(verbose_name="rating")),
                ("review", models.TextField(blank=True, verbose_name="review")),
                (
                    "time",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="time"
                    ),
                ),
                ("batch", models.IntegerField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "rating",
                "verbose_name_plural": "ratings",
                "constraints": [
                    models.UniqueConstraint(fields=("person", "product"), name="recommender_one_rating")
                ],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("pin", "Pin: show it first"),
                            ("boost", "Boost: move it up"),
                            ("bury", "Bury: move it down"),
                            ("block", "Block: never show it"),
                            ("price", "Limit the price"),
                            ("cap", "Limit how many come from one category"),
                            ("companion", "Companion: show it first beside another product"),
                        ],
                        max_length=10,
                        verbose_name="action",
                    ),
                ),
                (
                    "product",
                    recommender.models.base.KeyField(blank=True, max_length=191, verbose_name="product"),
                ),
                ("brand", models.CharField(blank=True, max_length=200, verbose_name="brand")),
                ("category", models.CharField(blank=True, max_length=200, verbose_name="category")),
                (
                    "beside",
                    recommender.models.base.KeyField(
                        blank=True, max_length=191, verbose_name="beside this product"
                    ),
                ),
                (
                    "min_price",
                    models.DecimalField(
                        blank=True, decimal_places=2, max_digits=16, null=True, verbose_name="lowest price"
                    ),
                ),
                (
                    "max_price",
                    models.DecimalField(
                        blank=True, decimal_places=2, max_digits=16, null=True, verbose_name="highest price"
                    ),
                ),
                (
                    "limit",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most from one category",
                    ),
                ),
                ("starts", models.DateTimeField(blank=True, null=True, verbose_name="starts")),
                ("ends", models.DateTimeField(blank=True, null=True, verbose_name="ends")),
                ("enabled", models.BooleanField(default=True, verbose_name="on")),
                (
                    "placement",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave it empty for everywhere.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rules",
                        to="recommender.placement",
                        verbose_name="placement",
                    ),
                ),
            ],
            options={
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipe", models.CharField(db_index=True, max_length=70)),
                ("algorithm", models.CharField(max_length=50, verbose_name="algorithm")),
                ("settings", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting"),
                            ("training", "training"),
                            ("published", "published"),
                            ("kept-back", "kept back"),
                            ("skipped", "not enough data"),
                            ("failed", "failed"),
                            ("rolled-back", "rolled back"),
                            ("retired", "retired"),
                        ],
                        default="waiting",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("message", models.TextField(blank=True, verbose_name="message")),
                ("fault", models.TextField(blank=True, verbose_name="fault")),
                ("notes", models.JSONField(default=dict)),
                ("seconds", models.FloatField(default=0, verbose_name="seconds to train")),
                ("trained", models.DateTimeField(null=True, verbose_name="trained")),
                ("refreshed", models.DateTimeField(null=True, verbose_name="refreshed")),
                ("last_event", models.BigIntegerField(default=0)),
                ("last_rating", models.BigIntegerField(default=0)),
                ("format", models.SmallIntegerField(default=0)),
                ("manifest", models.CharField(blank=True, max_length=80)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="recommender.run",
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "verbose_name_plural": "models",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("counts", models.JSONField(default=recommender.models.comparisons.default_counts)),
                ("result", models.JSONField(default=dict)),
                ("finished", models.DateTimeField(null=True, verbose_name="finished")),
                (
                    "run",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="comparison",
                        to="recommender.run",
                    ),
                ),
            ],
            options={
                "verbose_name": "comparison",
                "verbose_name_plural": "comparisons",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="GroupMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("product", recommender.models.base.KeyField(max_length=191)),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grouped",
                        to="recommender.segment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SkippedRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", recommender.models.base.KeyField(blank=True, db_index=True, max_length=191)),
                ("number", models.IntegerField()),
                ("cause", models.CharField(max_length=20)),
                ("cells", models.TextField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skipped_rows",
                        to="recommender.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="recommender.import",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="VisitorLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("visitor", recommender.models.base.KeyField(max_length=191, unique=True)),
                ("person", recommender.models.base.KeyField(max_length=191)),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "permissions": [("act_for_customers", "Can act for any customer through the API")],
                "indexes": [models.Index(fields=["person"], name="recommender_link_person")],
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", recommender.models.base.KeyField(max_length=191, verbose_name="person")),
                ("arm", models.SmallIntegerField(verbose_name="arm")),
                ("time", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("as_guest", models.BooleanField(default=False, verbose_name="enrolled as a guest")),
                (
                    "crossed",
                    models.BooleanField(default=False, verbose_name="met another arm on another device"),
                ),
                (
                    "met_fallback",
                    models.BooleanField(
                        default=False, verbose_name="got a fallback instead of the arm's list"
                    ),
                ),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="recommender.experiment",
                    ),
                ),
            ],
            options={
                "verbose_name": "enrolment",
                "verbose_name_plural": "enrolments",
                "indexes": [
                    models.Index(fields=["experiment", "arm", "time"], name="recommender_enrolment_arm")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("person", "experiment"), name="recommender_one_enrolment")
                ],
            },
        ),
        migrations.CreateModel(
            name="SegmentMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", recommender.models.base.KeyField(max_length=191)),
                (
                    "segment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="customers",
                        to="recommender.segment",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["person"], name="recommender_member_person")],
            },
        ),
    ]
