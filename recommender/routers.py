from typing import Any

from django.db import DEFAULT_DB_ALIAS, router
from django.db.models import Model

from recommender.conf import conf

_APP = "recommender"


class Router:
    """Keeps our tables, and no others, on the database that `RECOMMENDER_DATABASE` names."""

    def db_for_write(self, model: type[Model], **hints: Any) -> str | None:
        return conf.database if model._meta.app_label == _APP else None

    db_for_read = db_for_write

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool | None:
        if app_label == _APP and hints.get("model_name") == "pendingerasure":
            # It is written in the transaction that deletes a user, so it must exist in their database too.
            return True
        if app_label == _APP:
            return db == conf.database
        return False if db == conf.database != DEFAULT_DB_ALIAS else None


class ReadFromPrimary:
    """Reads our tables from the database that they are written to, whatever replicas the shop has.

    Locks, runs, imports, opt-outs and a visitor's history are all read back right after they are written,
    when a replica may not have them yet. The app installs this router itself.
    """

    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        if model._meta.app_label == _APP:
            return router.db_for_write(model, **hints)
        return None
