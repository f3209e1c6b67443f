"""The time to open the report of a test with a million synthetic visitors, on PostgreSQL.

DATABASE_URL=postgres://postgres@127.0.0.1/bench python -m benchmarks.experiments.million

It makes the database test_<name>, and drops it afterwards.
"""

import os
from datetime import timedelta
from statistics import median
from time import perf_counter

import django

RUNS = 5
# 28 days. 3% buy during the test and 1.5% before it, in orders of two lines, and a tenth of one arm clicks.
ROWS = """
INSERT INTO recommender_enrolment (experiment_id, person, arm, time, as_guest, crossed, met_fallback)
SELECT {test}, 'visitor:' || md5(n::text), n % 2, now() - interval '28 days' * (1 - n / 1e6),
    n % 3 > 0, false, false
FROM generate_series(1, 1000000) n;
SELECT setseed(0);
INSERT INTO recommender_event
    (person, product, kind, time, route, seconds, "order", line, variant, quantity, refunded, price, currency)
SELECT person, line, {purchase}, time, 0, 0, number, line, '', 1, 0, exp(2 + 3 * random()), 'GBP'
FROM (
    SELECT person, time + interval '1 minute' AS time, 'a' || id AS number
    FROM recommender_enrolment WHERE random() < 0.03 + 0.003 * arm
    UNION ALL
    SELECT person, time - interval '29 days', 'b' || id FROM recommender_enrolment WHERE random() < 0.015
) orders, generate_series(1, 2) line;
INSERT INTO recommender_event
    (person, product, kind, time, route, seconds, line, variant, quantity, refunded, currency)
SELECT person, '1', {view}, time, 0, 0, '', '', 1, 0, '' FROM recommender_enrolment;
INSERT INTO recommender_click (impression, position, person, product, placement, algorithm, time)
SELECT gen_random_uuid(), 0, person, '1', 'for-you', 'auto', time + interval '9 seconds'
FROM recommender_enrolment WHERE arm = 1 AND random() < 0.1;
"""


def fill(connection):
    from django.utils import timezone

    from recommender.engine.terms import Kind
    from recommender.experiments import lifecycle

    test = lifecycle.create("A million", ["for-you"])
    test.launched, test.starts = True, timezone.now() - timedelta(days=28)
    test.save()
    with connection.cursor() as cursor:
        cursor.execute(ROWS.format(test=test.pk, purchase=Kind.PURCHASE.value, view=Kind.VIEW.value))
        cursor.execute("VACUUM ANALYZE")
    return test


def seconds(work, before=lambda: None):
    times = []
    for _ in range(RUNS):
        before()
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return median(times)


def measure(connection, test):
    from django.contrib.auth.models import User
    from django.test import Client

    from recommender.models import StoredReport

    client = Client()
    client.force_login(User.objects.create_superuser("owner"))

    def open_report():
        assert "Recommendations raise" in client.get(f"/admin/recommender/experiment/{test.pk}/").text

    def scan():
        with connection.cursor() as cursor:
            cursor.execute("SELECT arm, count(*) FROM recommender_enrolment GROUP BY arm")

    peer = seconds(scan)
    print(f"Counting the arms in plain SQL:    {peer:.2f} s")
    cold = seconds(open_report, before=lambda: StoredReport.objects.all().delete())
    print(f"Opening, with nothing counted yet: {cold:.2f} s ({cold / peer:.1f} times that)")
    warm = seconds(open_report)
    print(f"Opening, after a tick has counted: {warm:.2f} s ({warm / peer:.1f} times that)")


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    if connection.vendor != "postgresql":
        raise SystemExit(__doc__)
    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        measure(connection, fill(connection))
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


if __name__ == "__main__":
    main()
