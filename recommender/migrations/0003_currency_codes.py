"""Stores currencies that were reported as a sign or a name, such as "£" and "POUNDS", under their code."""

from typing import Any

from django.db import migrations, router

from recommender.catalog import get_catalog
from recommender.core.currencies import currency_code


def use_currency_codes(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    for name in ("Event", "Credit", "SalesTotal"):
        model = apps.get_model("recommender", name)
        if not router.allow_migrate_model(alias, model):
            continue
        rows = model.objects.using(alias)
        texts = rows.exclude(currency="").values_list("currency", flat=True).distinct()
        for text in list(texts):
            code = currency_code(text, get_catalog().currency)
            if code and code != text:
                rows.filter(currency=text).update(currency=code)


class Migration(migrations.Migration):
    dependencies = [("recommender", "0002_confirmed_visitors")]

    operations = [migrations.RunPython(use_currency_codes, migrations.RunPython.noop)]
