from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from shop_demo.models import Product
from shop_demo.product_files import read_products


class Command(BaseCommand):
    help = "Loads a catalogue into the demo shop, all in stock."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        Product.objects.bulk_create(read_products(Path(file)), ignore_conflicts=True)
