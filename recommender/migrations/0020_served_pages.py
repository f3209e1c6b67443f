from django.db import migrations, models

import recommender.models.base


class Migration(migrations.Migration):
    dependencies = [("recommender", "0019_stored_products")]

    operations = [
        migrations.CreateModel(
            name="ServedPage",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("time", models.DateTimeField()),
                ("seen_bits", models.SmallIntegerField(default=0)),
                ("widget_count", models.SmallIntegerField(default=0)),
                ("person", recommender.models.base.KeyField(max_length=191)),
                ("layout", recommender.models.base.PackedListsField(default=list)),
                ("products", recommender.models.base.PackedListsField(default=list)),
                ("given_id", models.UUIDField(null=True, unique=True)),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["person", "id"], name="recommender_page_person")],
            },
        ),
    ]
