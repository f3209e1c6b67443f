"""Reads a catalogue from a file."""

import csv
import gzip
from decimal import Decimal
from pathlib import Path

from shop_demo.models import Product


def read_products(path: Path) -> list[Product]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return [
            Product(
                sku=row["product_id"],
                price=Decimal(row["price"]) if row.get("price") else None,
                **{name: row.get(name, "") for name in ("title", "description", "brand", "category")},
            )
            for row in csv.DictReader(file)
        ]
