from django.db import migrations


class Migration(migrations.Migration):
    """Renames two models. Their tables keep their names, so no SQL runs and no table is locked."""

    dependencies = [("recommender", "0005_link_stored_addresses")]

    operations = [
        migrations.AlterModelTable("Bookmark", "recommender_bookmark"),
        migrations.AlterModelTable("Credit", "recommender_credit"),
        migrations.RenameModel("Bookmark", "Watermark"),
        migrations.RenameModel("Credit", "Attribution"),
    ]
