from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection, transaction
from django.db.models import F

from recommender.importing import FileError
from shop_demo.models import Product
from shop_demo.product_files import ProductFile, read_products

_FIELDS = [
    "title",
    "description",
    "brand",
    "category",
    "also_in",
    "attributes",
    "price",
    "former_price",
    "stock",
    "is_published",
    "parent",
]
_PROBLEMS_SHOWN = 20


class Command(BaseCommand):
    help = "Loads a catalogue into the demo shop: a plain table, or Shopify's or WooCommerce's."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--encoding", default="", help="such as cp1252; by default it is detected")
        parser.add_argument("--sheet", default="", metavar="NAME", help="of a workbook")
        parser.add_argument("--decimal", default="", choices=[".", ","], help="the decimal mark")

    def handle(self, *, file: Path, encoding: str, sheet: str, decimal: str, **options: Any) -> None:
        try:
            found = read_products(Path(file), encoding=encoding, sheet=sheet, decimal=decimal)
        except FileError as error:
            raise CommandError(
                f"{error} Settle it with --{error.option}." if error.option else error
            ) from None
        except OSError as error:
            raise CommandError(error) from None
        for problem in found.problems[:_PROBLEMS_SHOWN]:
            self.stderr.write(problem)
        if len(found.problems) > _PROBLEMS_SHOWN:
            self.stderr.write(f"There were {len(found.problems):,} such problems in all.")
        if not found.products:
            raise CommandError("The file holds no products.")
        _save(found)
        if options["verbosity"]:
            variants = len(found.parents)
            self.stdout.write(
                f"Loaded {len(found.products) - variants:,} products and {variants:,} variants."
            )


@transaction.atomic
def _save(found: ProductFile) -> None:
    _upsert([product for sku, product in found.products.items() if sku not in found.parents])
    ids = dict(Product.objects.values_list("sku", "pk"))
    for sku, parent in found.parents.items():
        found.products[sku].parent_id = ids[parent]
    _upsert([found.products[sku] for sku in found.parents])
    Product.objects.add_up_variants()
    for sku in found.unkept_stock.keys() & found.parents.values():
        Product.objects.filter(sku=sku).update(stock=F("stock") + found.unkept_stock[sku])


def _upsert(products: list[Product]) -> None:
    """A product that is there already keeps its key, and so its history."""
    unique = ["sku"] if connection.features.supports_update_conflicts_with_target else None
    Product.objects.bulk_create(
        products, 1000, update_conflicts=True, update_fields=_FIELDS, unique_fields=unique
    )
