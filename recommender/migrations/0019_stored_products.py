from django.db import migrations


class Migration(migrations.Migration):
    """Renames a model. Its table keeps its name, so no SQL runs and no table is locked."""

    dependencies = [("recommender", "0018_saved_rankings")]

    operations = [
        migrations.AlterModelTable("Listing", "recommender_listing"),
        migrations.RenameModel("Listing", "StoredProduct"),
    ]
