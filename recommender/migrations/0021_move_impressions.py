"""Moves each impression to a page of its own. It keeps its id, which clicks, interleavings and links hold.

Each batch is a transaction, so an interrupted run goes on where it stopped.
"""

from typing import Any

from django.db import migrations, transaction

from recommender.models.impression_ids import new_page_id

BATCH_SIZE = 900


def move_impressions(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    impressions = apps.get_model("recommender", "Impression").objects.using(alias).order_by("pk")
    page_model = apps.get_model("recommender", "ServedPage")

    while impressions.exists():  # again, if a running shop has added a row among those that were moved
        remaining = impressions
        while batch := list(remaining[:BATCH_SIZE]):
            pages = [page_model(**page_fields(impression)) for impression in batch]
            with transaction.atomic(alias):
                page_model.objects.using(alias).bulk_create(pages)
                impressions.filter(pk__in=[impression.pk for impression in batch]).delete()
            remaining = impressions.filter(pk__gt=batch[-1].pk)


def page_fields(impression: Any) -> dict[str, Any]:
    return {
        "id": new_page_id(impression.time),
        "time": impression.time,
        "seen_bits": int(impression.seen),
        "widget_count": 0 if impression.placement == "listing" else 1,
        "person": impression.person,
        "layout": [[impression.placement, impression.algorithm, impression.fallback, str(impression.filled)]],
        "products": [[str(key) for key in impression.products]],
        "given_id": impression.pk,
    }


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("recommender", "0020_served_pages")]

    operations = [migrations.RunPython(move_impressions)]
