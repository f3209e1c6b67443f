from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recommender", "0017_event_edits")]
    operations = [migrations.RenameModel("SavedOrder", "SavedRanking")]
