"""What Django's signals set off."""

from datetime import datetime
from typing import Any

from django.apps import AppConfig, apps
from django.contrib.auth import get_user_model
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.db import connections, router, transaction
from django.db.models import Model
from django.db.models.signals import post_delete, post_migrate, post_save, pre_delete
from django.http import HttpRequest

from recommender.core import config_cache
from recommender.core.errors import log_errors
from recommender.engine.terms import SIMILAR_DIVERSITY, Purpose
from recommender.experiments.assignment import join_enrolments
from recommender.identity.visitors import Visit
from recommender.models import Placement, Preferences, Withdrawal
from recommender.models.base import CachedConfig
from recommender.models.placements import BUILT_IN_PLACEMENTS
from recommender.models.totals import day_of
from recommender.signals import history_rewritten, visitor_joined
from recommender.tracking import backlog


def connect(app: AppConfig) -> None:
    post_migrate.connect(create_defaults, sender=app)
    visitor_joined.connect(join_enrolments)
    user_logged_in.connect(note_login)
    user_logged_out.connect(note_logout)
    post_save.connect(flush_backlog, sender=Withdrawal)
    history_rewritten.connect(recount_totals)
    for model in app.get_models():
        if issubclass(model, CachedConfig):
            post_save.connect(config_cache.touch, sender=model)
            post_delete.connect(config_cache.touch, sender=model)
    for model in apps.get_models():
        if model._meta.concrete_model is get_user_model()._meta.concrete_model:  # proxies send their own
            pre_delete.connect(note_deleted_user, sender=model)
            post_delete.connect(forget_deleted_user, sender=model)


def create_defaults(using: str, **signal: Any) -> None:
    """Creates the preferences and the built-in placements that are missing."""
    if using != router.db_for_write(Placement):
        return
    # The signal also comes after `migrate other_app`, and after our migrations were undone.
    if not (_is_migrated(Preferences, using) and _is_migrated(Placement, using)):
        return
    Preferences.objects.get_or_create(pk=1)
    for slug, (title, purpose, algorithm) in BUILT_IN_PLACEMENTS.items():
        defaults: dict[str, Any] = {"title": title, "purpose": purpose.value, "algorithm": algorithm}
        if purpose is Purpose.SIMILAR:
            defaults["diversity"] = SIMILAR_DIVERSITY
        Placement.objects.get_or_create(slug=slug, defaults=defaults)


def _is_migrated(model: type[Model], using: str) -> bool:
    """Whether the model's table exists and has a column for each field."""
    introspection = connections[using].introspection
    table = model._meta.db_table
    if table not in introspection.table_names():
        return False
    with connections[using].cursor() as cursor:
        columns = {column.name for column in introspection.get_table_description(cursor, table)}
    return all(field.column in columns for field in model._meta.concrete_fields)


def note_login(request: HttpRequest | None, **signal: Any) -> None:
    if request is not None:
        with log_errors("note a login"):
            Visit.of(request).sign_in()  # the middleware looks at every request that has a visit


def note_logout(request: HttpRequest | None, user: Any, **signal: Any) -> None:
    if request is not None:
        with log_errors("note a logout"):
            Visit.of(request).signed_out = user or ""


def note_deleted_user(instance: Any, **signal: Any) -> None:
    with log_errors("note a deleted user"):
        from recommender.privacy.deletions import before_user_deletion

        before_user_deletion(instance)


def forget_deleted_user(instance: Any, using: str, **signal: Any) -> None:
    with log_errors("forget a deleted user"):
        from recommender.privacy.deletions import after_user_deletion

        after_user_deletion(instance, using)


def recount_totals(since: datetime, **signal: Any) -> None:
    """Marks the days since then to be counted again. The next tick or report does the counting."""
    from recommender.reports.totals import rewind

    with log_errors("mark the daily totals to be counted again"):
        rewind(day_of(since))


def flush_backlog(using: str, **signal: Any) -> None:
    """Empties this machine's backlog after an erasure or objection, which drops that person's rows."""
    transaction.on_commit(backlog.flush, using)
