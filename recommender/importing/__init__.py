"""Loads a shop's own files of orders, views and ratings."""

import csv
import gzip
from collections import Counter
from datetime import datetime
from pathlib import Path

from recommender.database import atomic, our_connection
from recommender.models import Event, Rating
from recommender.models.base import fingerprint
from recommender.products import batched, by_reference, parent_key
from recommender.tracking.rows import KINDS


def import_file(path: Path) -> int:
    connection = our_connection()
    keys: dict[str, str] = {}
    seen: Counter[int] = Counter()
    events, ratings = [], {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        for rows in batched(csv.DictReader(file), 20_000):
            new = by_reference({row["product_id"] for row in rows} - keys.keys())
            keys |= {reference: parent_key(product) for reference, product in new.items()}
            for row in rows:
                if not (product := keys.get(row["product_id"])):
                    continue
                person, time = row["customer_id"], datetime.fromisoformat(row["timestamp"])
                if row["event"] == "rating":
                    value, review = float(row["rating"]), row.get("review", "")
                    ratings[person, product] = Rating(
                        person=person, product=product, value=value, review=review, time=time
                    )
                    continue
                same = fingerprint(*row.values())
                seen[same] += 1
                when = connection.ops.adapt_datetimefield_value(time)
                bought = row.get("order_id") or None, row.get("quantity") or 1, row.get("price") or None
                kind = KINDS[row["event"]].value
                events.append((person, product, kind, when, *bought, fingerprint(same, seen[same])))
    names = "person product kind time order quantity price fingerprint"
    names += " route seconds line variant refunded currency batch"
    columns = ", ".join(map(connection.ops.quote_name, names.split()))
    with atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Event._meta.db_table} ({columns}) VALUES ({'%s, ' * 8} 0, 0, '', '', 0, '', 1)"
            " ON CONFLICT DO NOTHING",
            events,
        )
        Rating.objects.bulk_create(ratings.values(), ignore_conflicts=True)
    return len(events) + len(ratings)
