from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recommender", "0021_move_impressions")]

    operations = [migrations.DeleteModel("Impression")]
