"""Migrates, stocks and trains the shop."""

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command

if __name__ == "__main__":
    django.setup()
    from recommender.models import Placement
    from tests.shop.stock import make_history, make_products

    for alias in settings.DATABASES:
        call_command("migrate", database=alias, run_syncdb=True, verbosity=0)
    get_user_model().objects.create_superuser("owner")
    make_history(make_products())
    Placement.objects.create(slug="drill", purpose="trending", algorithm="drill", count=8)
    call_command("recommender_train")
