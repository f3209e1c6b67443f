"""The tree of categories, which is read off the products."""

from collections import Counter
from functools import lru_cache
from time import monotonic
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from shop_demo.models import CATEGORY_SEPARATOR, Product

_CACHE_SECONDS = 10


class Category(NamedTuple):
    names: tuple[str, ...] = ()  # from the widest to the narrowest; none for the whole shop

    @classmethod
    def at(cls, path: str) -> "Category":
        if not path:
            return cls()
        return cls(tuple(path.split(CATEGORY_SEPARATOR)))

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
        url = reverse("products")
        if self.names:
            url += "?" + urlencode({"category": self.path})
        return url

    @property
    def exists(self) -> bool:
        return not self.names or self in _sizes()

    def trail(self) -> list["Category"]:
        """Returns its ancestors from the top down, and then itself."""
        return [Category(self.names[: depth + 1]) for depth in range(len(self.names))]

    def children(self) -> list["Category"]:
        """Returns the categories just below it, largest first."""
        return [other for other in _sizes() if other.names[:-1] == self.names]

    def cover(self) -> Product | None:
        return Product.objects.listed().in_category(self.path).first()


def _sizes() -> dict[Category, int]:
    """Returns the number of products in each category, largest first."""
    return _count_products(monotonic() // _CACHE_SECONDS)


@lru_cache(maxsize=1)
def _count_products(period: float) -> dict[Category, int]:
    """Counts the products. `period` is only the cache's key, so that the counts expire when it changes."""
    paths = Counter(Product.objects.listed().values_list("category", flat=True))
    sizes: Counter[Category] = Counter()
    for path in sorted(paths):
        for category in Category.at(path).trail():
            sizes[category] += paths[path]
    return dict(sizes.most_common())
