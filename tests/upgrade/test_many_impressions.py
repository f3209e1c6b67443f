"""The first release's impressions move in batches, and a run that is interrupted can be repeated."""

from dataclasses import asdict
from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.utils import timezone

from recommender.models import ServedPage
from tests.helpers import impressions
from tests.upgrade.conftest import create_first_tables


class FailingSecondBatch:
    """Cuts the run off when its second batch has been copied, and is not yet deleted."""

    batches = 0

    def __call__(self, execute, sql, *arguments):
        if sql.startswith("DELETE") and "recommender_impression" in sql:
            self.batches += 1
            if self.batches == 2:
                raise OperationalError("The connection was lost.")
        return execute(sql, *arguments)


def old_rows(count):
    now = timezone.now()
    for number in range(count):
        yield {
            "id": uuid4(),
            "person": f"user:{number % 7}",
            "placement": ("for-you", "footer", "listing")[number % 3],
            "algorithm": "auto",
            "products": [str(number), "007", str(uuid4()), "thé ☕"][: number % 5],
            "filled": number % 4,
            "fallback": "short" if number % 4 else "",
            "seen": number % 2 == 0,
            "time": now - timedelta(days=number % 3),  # many share one
        }


@pytest.mark.django_db(transaction=True)
def test_each_arrives_once_and_whole():
    rows = {row["id"]: row for row in old_rows(2000)}
    old_model = create_first_tables().get_model("recommender", "Impression")
    try:
        old_model.objects.bulk_create(old_model(**row) for row in rows.values())
        with connection.execute_wrapper(FailingSecondBatch()), pytest.raises(OperationalError):
            call_command("migrate", verbosity=0)
        assert 0 < ServedPage.objects.count() == len(rows) - old_model.objects.count()
    finally:
        call_command("migrate", verbosity=0)

    assert ServedPage.objects.count() == len(rows)
    assert {impression.id: asdict(impression) for impression in impressions()} == rows
