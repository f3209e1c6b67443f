"""A user who is deleted is forgotten, whatever state our tables are in."""

from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db import Error, transaction
from django.db.models.signals import pre_delete

from recommender.database import impatient, our_connection
from recommender.privacy import pending
from recommender.privacy.erasure import erase
from recommender.privacy.holdings import Person
from recommender.shield import logger, shield


def connect() -> None:
    for model in apps.get_models():
        if model._meta.concrete_model is get_user_model()._meta.concrete_model:  # proxies send their own
            pre_delete.connect(forget_user, sender=model)


def forget_user(instance: Any, using: str, **signal: Any) -> None:
    """In the shop's own transaction where we share its database, so that both happen or neither does."""
    with shield("forget a deleted user"):
        person = Person.of(instance)
        if not (using == our_connection().alias and _try_to_erase(person)):
            transaction.on_commit(lambda: _erase_or_postpone(person), using=using, robust=True)


def _erase_or_postpone(person: Person) -> None:
    if not _try_to_erase(person):
        logger.error("Our tables are away, so the next pruning has to forget the deleted %s.", person.key)
        pending.add(person)


def _try_to_erase(person: Person) -> bool:
    try:
        with impatient():
            erase(person)
    except Error:
        return False
    return True
