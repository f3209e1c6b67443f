from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shop_demo", "0004_fill_ratings_and_accounts"),
    ]

    operations = [
        migrations.AddField(
            model_name="product",
            name="also_in",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="product",
            name="attributes",
            field=models.JSONField(default=dict, editable=False),
        ),
    ]
