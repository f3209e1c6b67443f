"""`migrate` can end with our tables older than our code, as it does when it is given another app's name."""

import pytest
from django.core.management import call_command

from recommender.models import Placement
from recommender.models.placements import BUILT_IN_PLACEMENTS
from tests.upgrade.conftest import create_first_tables


@pytest.mark.django_db(transaction=True)
def test_another_app_can_be_migrated_before_ours():
    create_first_tables()
    try:
        call_command("migrate", "auth", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)

    assert set(Placement.objects.values_list("slug", flat=True)) == set(BUILT_IN_PLACEMENTS)
