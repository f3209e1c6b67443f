from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recommender", "0015_audiences_and_segment_reach")]

    # The new index comes first, so that a running shop always has one.
    operations = [
        migrations.AddIndex(
            model_name="impression",
            index=models.Index(fields=["person", "time"], name="recommender_impression_shown"),
        ),
        migrations.RemoveIndex(model_name="impression", name="recommender_impression_person"),
    ]
