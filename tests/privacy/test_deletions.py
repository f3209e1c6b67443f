import os
import subprocess
import sys
from contextlib import nullcontext

import pytest
from django.core.cache import cache
from django.db import connection, transaction

from recommender.models import Event, PendingErasure
from recommender.privacy import export_person, prune
from recommender.tracking import track
from tests.helpers import events
from tests.outages import locked, missing


@pytest.fixture
def ann(products, django_user_model):
    user = django_user_model.objects.create_user("ann", "Ann@example.com")
    track(None, "view", products["tea-1"], customer=user)
    return user


def test_a_deleted_user_is_forgotten(ann, django_user_model):
    assert events()
    django_user_model.objects.all().delete()

    assert not events()


def test_a_deletion_that_is_rolled_back_forgets_nobody(ann):
    with transaction.atomic():
        ann.delete()
        transaction.set_rollback(True)

    assert events()


@pytest.mark.parametrize("shared", [False, True])
def test_what_was_imported_under_their_address_goes_unless_it_is_shared(ann, products, shared):
    track(None, "view", products["tea-2"], customer="ann@example.com")
    if shared:
        type(ann).objects.create_user("bob", "ann@example.com")
    assert len(export_person(ann)["events"]) == 1

    ann.delete()

    assert len(events()) == shared


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite would lock the shop's tables too.")
def test_a_locked_table_does_not_hold_up_a_deletion(transactional_db, ann):
    with locked(Event):
        ann.delete()

    assert prune()["people"] == 1
    assert not events()


@pytest.mark.parametrize("around", [nullcontext, transaction.atomic])
def test_a_pending_erasure_needs_neither_cache_nor_disk(transactional_db, ann, settings, tmp_path, around):
    settings.RECOMMENDER_CACHE_DIR = tmp_path / "web"
    with missing(Event), around():
        ann.delete()
    assert events()
    cache.clear()
    settings.RECOMMENDER_CACHE_DIR = tmp_path / "worker"

    assert prune()["people"] == 1
    assert not events()
    assert not prune()["people"]


@pytest.mark.standalone
def test_a_pending_erasure_survives_an_outage_of_our_own_database():
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.admin.elsewhere.settings"}
    command = [sys.executable, "-m", "tests.privacy.own_database"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_deletion_that_is_rolled_back_leaves_no_pending_erasure(transactional_db, ann):
    with missing(Event), transaction.atomic():
        ann.delete()
        transaction.set_rollback(True)

    assert not prune()["people"]
    assert events()


@pytest.mark.parametrize("lost", ["cache", "disk"])
@pytest.mark.parametrize("around", [nullcontext, transaction.atomic])
def test_a_deletion_waits_for_our_migration(transactional_db, ann, settings, tmp_path, lost, around):
    settings.RECOMMENDER_CACHE_DIR = tmp_path / "web"
    with missing(Event), missing(PendingErasure), around():
        ann.delete()
    assert not type(ann).objects.exists()
    assert events()
    if lost == "cache":
        cache.clear()
    else:
        settings.RECOMMENDER_CACHE_DIR = tmp_path / "worker"

    assert prune()["people"] == 1
    assert not events()
    assert not prune()["people"]
