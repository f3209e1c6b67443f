"""In version 0.1.0 our templates for Oscar passed `count=4`. Now the placement's own number applies."""

from typing import Any
from uuid import uuid4

from django.apps import apps as installed_apps
from django.db import connections, migrations, router

_PLACEMENTS = ("for-you", "trending", "similar", "bought-together", "cart")
_DEFAULT_COUNT = 10
_ROW_LENGTH = 4


def keep_four_products(apps: Any, schema_editor: Any) -> None:
    """Gives four products to each of these placements whose number the owner has never set."""
    placement_model = apps.get_model("recommender", "Placement")
    if not _has_table(placement_model):
        return
    unset = placement_model.objects.filter(slug__in=_PLACEMENTS, count=_DEFAULT_COUNT)
    if unset.exists():
        unset.exclude(pk__in=_with_edited_count()).update(count=_ROW_LENGTH)
        apps.get_model("recommender", "Preferences").objects.update(revision=uuid4())  # tells the workers


def _with_edited_count() -> list[int]:
    """Returns the placements whose number was changed in the admin, even if back to the default."""
    if not installed_apps.is_installed("django.contrib.admin"):
        return []
    log_model = installed_apps.get_model("admin", "LogEntry")
    if not _has_table(log_model):
        return []
    entries = log_model.objects.filter(
        content_type__app_label="recommender",
        content_type__model="placement",
        change_message__icontains="number of products",
    )
    return [int(key) for key in entries.values_list("object_id", flat=True) if key]


def _has_table(model: Any) -> bool:
    """A model may be routed to another database than the one being migrated, and be new there."""
    connection = connections[router.db_for_write(model)]
    return model._meta.db_table in connection.introspection.table_names()


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial")]
    operations = [migrations.RunPython(keep_four_products, migrations.RunPython.noop)]
