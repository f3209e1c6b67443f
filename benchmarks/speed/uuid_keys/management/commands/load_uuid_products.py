import csv
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from benchmarks.speed.uuid_keys.models import Product


class Command(BaseCommand):
    help = "Loads a generated file of products."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        products = []
        with file.open(newline="") as lines:
            for row in csv.DictReader(lines):
                products.append(Product(sku=row.pop("product_id"), **row))
        Product.objects.bulk_create(products, 1000)
