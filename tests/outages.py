"""Ways for our tables to be away while the shop's own are there."""

from contextlib import contextmanager

from django.db import connection, connections


@contextmanager
def missing(model):
    table = model._meta.db_table
    with connection.schema_editor() as editor:
        editor.alter_db_table(model, table, f"away_{table}")
    try:
        yield
    finally:
        with connection.schema_editor() as editor:
            editor.alter_db_table(model, f"away_{table}", table)


@contextmanager
def locked(model):
    """From another connection. SQLite can only lock the whole database, against writes."""
    table, other = model._meta.db_table, connections.create_connection("default")
    statements = {
        "sqlite": ["BEGIN IMMEDIATE"],
        "postgresql": ["BEGIN", f"LOCK TABLE {table}"],
        "mysql": [f"LOCK TABLES {table} WRITE"],
    }
    try:
        with other.cursor() as cursor:
            for statement in statements[other.vendor]:
                cursor.execute(statement)
        yield
    finally:
        other.close()
