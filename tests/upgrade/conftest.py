"""Puts the first release's database in place of the tests' own, and upgrades it as a shop would."""

import gzip
import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import time_machine
from django.contrib.auth.models import Permission, User
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from tests.shop.stock import make_products

HERE = Path(__file__).parent
FIRST_MIGRATION = ("recommender", "0001_initial")


@pytest.fixture(scope="session")
def outside():
    """What the first release handed out, such as cookies and tokens, and what it showed."""
    return json.loads((HERE / "outside.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def dump():
    """The rows of each table, by the label that its model had in the first release."""
    return json.loads(gzip.decompress((HERE / "rows.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def upgraded(dump, outside, django_db_setup, django_db_blocker):
    """The clock is set to just after the dump, so that nothing in it expires as the years pass."""
    with time_machine.travel(datetime.fromisoformat(outside["made"]) + timedelta(minutes=2)):
        try:
            with django_db_blocker.unblock():
                first_release = create_first_tables()
                load(dump, first_release)
                make_products()
                call_command("migrate", verbosity=0)
                grant("storefront", ["act_for_customers", "view_salestotal"])
            yield
        finally:
            with django_db_blocker.unblock():
                call_command("flush", interactive=False, verbosity=0)


def create_first_tables():
    """Returns the historical models. The tables are dropped, since a migration need not be reversible."""
    tables = [name for name in connection.introspection.table_names() if name.startswith("recommender_")]
    with connection.constraint_checks_disabled(), connection.schema_editor() as editor:
        for table in tables:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    MigrationRecorder(connection).migration_qs.filter(app="recommender").delete()
    ContentType.objects.filter(app_label="recommender").delete()
    ContentType.objects.clear_cache()
    return MigrationExecutor(connection).migrate([FIRST_MIGRATION]).apps


def load(dump, historical_apps):
    models = [historical_apps.get_model(label) for label in dump]
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        for model, rows in zip(models, dump.values(), strict=True):
            model._base_manager.bulk_create(instance_of(model, row) for row in rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def instance_of(model, row):
    instance = model()
    for field in model._meta.concrete_fields:
        value = row[field.attname]
        setattr(instance, field.attname, None if value is None else field.to_python(value))
    return instance


def grant(username, codenames):
    permissions = Permission.objects.filter(content_type__app_label="recommender", codename__in=codenames)
    User.objects.get(username=username).user_permissions.set(permissions)
