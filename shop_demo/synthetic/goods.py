"""Turns the lines of `lines.toml` into products, and remembers what makes each one sell."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import chain, cycle, islice, zip_longest
from math import cos, exp, tau
from pathlib import Path
from random import Random
from typing import Any

from shop_demo.models import CATEGORY_SEPARATOR, SYNTHETIC_PREFIX, Product

EDITIONS = 6
SIZES = ("Small", "Medium", "Large")


@dataclass(eq=False)
class Good:
    product: Product
    department: str
    line: str
    colour: str
    companions: list[str]  # lines
    lasts: int  # days until it is used up; 0 for what is bought once
    peak: int  # a month; 0 for what sells all year
    appeal: float
    quality: float  # the mean rating
    sizes: list[Product]

    def demand(self, month: int) -> float:
        season = exp(1.2 * cos(tau * (month - self.peak) / 12)) if self.peak else 1.2
        return self.appeal * season


@cache
def facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("lines.toml").read_text("utf-8"))


def tastes() -> dict[str, str]:
    """Each taste's name, by its department."""
    return {name: department["taste"] for name, department in facts()["departments"].items()}


def stock_shop(random: Random) -> list[Good]:
    """Pages list products in the order saved, and so open on one of each line, department by department."""
    departments = (
        [(department, name, line) for name, line in about["lines"].items()]
        for department, about in facts()["departments"].items()
    )
    lines = filter(None, chain(*zip_longest(*departments)))
    editions = [
        list(_editions(department, name, line, number + number // EDITIONS, random))
        for number, (department, name, line) in enumerate(lines)
    ]
    goods = list(chain(*zip(*editions, strict=True)))
    for number, good in enumerate(goods, 1):
        good.product.sku = f"{SYNTHETIC_PREFIX}{number}"
        good.product.save()
    for good in goods:
        for size, variant in zip(SIZES, good.sizes, strict=False):
            variant.sku, variant.title = f"{good.product.sku}-{size[0]}", f"{good.product.title}, {size}"
            variant.save()
    Product.objects.add_up_variants()
    return goods


def _editions(
    department: str, name: str, line: dict[str, Any], first_colour: int, random: Random
) -> Iterator[Good]:
    brands, flavours = facts()["departments"][department]["brands"], line.get("flavours")
    colours = islice(cycle(facts()["colours"]), first_colour, first_colour + EDITIONS)
    for edition, look in enumerate(flavours or colours):
        tier = edition % len(brands)
        pounds = round(line["price"] * (0.85 + 0.2 * tier) * random.uniform(0.95, 1.05))
        category = department + CATEGORY_SEPARATOR + line["shelf"]
        shared = {"brand": brands[tier], "category": category, "price": pounds - Decimal("0.05")}
        title = f"{look} {name}" if flavours else f"{name}, {look}"
        product = Product(title=title, description=line["text"], **shared)
        sizes = [Product(parent=product, **shared) for _ in SIZES if line.get("sizes")]
        yield Good(
            product,
            department,
            name,
            colour="" if flavours else look,
            companions=line.get("with", []),
            lasts=line.get("lasts", 0),
            peak=line.get("peak", 0),
            appeal=random.lognormvariate(0, 0.5) * (20 / pounds) ** 0.3,
            quality=random.triangular(2.6, 5, 4.7),
            sizes=sizes,
        )
