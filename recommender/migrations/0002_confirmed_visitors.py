import django.utils.timezone
from django.db import migrations, models

import recommender.models.base


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ConfirmedVisitor",
            fields=[
                (
                    "person",
                    recommender.models.base.KeyField(max_length=191, primary_key=True, serialize=False),
                ),
                ("time", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="click",
            index=models.Index(fields=["impression", "position"], name="recommender_click_link"),
        ),
    ]
