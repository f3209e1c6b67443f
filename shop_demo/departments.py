"""The tree of categories, which is read off the products."""

from collections import Counter
from functools import lru_cache
from time import monotonic
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from shop_demo.models import CATEGORY_SEPARATOR, Product

_MEMORY = 10  # seconds


class Category(NamedTuple):
    names: tuple[str, ...] = ()  # from the widest to the narrowest; none for the whole shop

    @classmethod
    def at(cls, path: str) -> "Category":
        return cls(tuple(path.split(CATEGORY_SEPARATOR) if path else ()))

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else "All products"

    @property
    def path(self) -> str:
        return CATEGORY_SEPARATOR.join(self.names)

    @property
    def path_from_top(self) -> str:
        """For a widget's `category`. Without the leading ">", "Tea" would also find Gifts > Tea."""
        return f"> {self.path}" if self.names else ""

    @property
    def url(self) -> str:
        return reverse("products") + (f"?{urlencode({'category': self.path})}" if self.names else "")

    @property
    def exists(self) -> bool:
        return not self.names or self in _sizes()

    def trail(self) -> list["Category"]:
        """Its ancestors, and then itself."""
        return [Category(self.names[: depth + 1]) for depth in range(len(self.names))]

    def children(self) -> list["Category"]:
        """The largest come first."""
        return [other for other in _sizes() if other.names[:-1] == self.names]

    def cover(self) -> Product | None:
        return Product.objects.listed().in_category(self.path).first()


def _sizes() -> dict[Category, int]:
    return _count_products(monotonic() // _MEMORY)


@lru_cache(maxsize=1)
def _count_products(period: float) -> dict[Category, int]:
    paths = Counter(Product.objects.listed().values_list("category", flat=True))
    sizes: Counter[Category] = Counter()
    for path in sorted(paths):
        sizes.update(dict.fromkeys(Category.at(path).trail(), paths[path]))
    return dict(sizes.most_common())
