from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recommender", "0006_attribution_and_watermark")]

    operations = [migrations.RenameField("modelversion", "recipe", "config_key")]
