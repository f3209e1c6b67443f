"""The one class that a shop writes, and the values that it hands over."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from enum import Enum
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db.models import Manager, Model, QuerySet
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.functional import Promise
from django.utils.module_loading import import_string
from django.utils.translation import get_language

from recommender.conf import conf
from recommender.core import currencies
from recommender.core.runtime import worker
from recommender.engine.filters import SEPARATOR, Value, as_number


@dataclass(kw_only=True, slots=True)
class Item:
    """A product as cards show it and as algorithms read it."""

    title: str
    text: str = ""
    brand: str = ""
    categories: Sequence[str] = ()  # the main path, from the widest to the narrowest
    also_in: Sequence[Any] = ()  # further paths, each of which becomes a list of names
    attributes: Mapping[str, Any] = field(default_factory=dict)  # each becomes a value or a list of values
    added: datetime | None = None  # when the shop began to sell it
    price: Decimal | None = None
    url: str = ""
    image: str = ""
    rating: float | None = None  # the average that the shop shows, on `Catalog.rating_scale`
    rating_count: int | None = None

    def __post_init__(self) -> None:
        # Shops hand over what their models hold: None, related objects, files, lazy translations.
        self.title, self.text, self.brand = str(self.title), str(self.text or ""), str(self.brand or "")
        self.url, self.image = str(self.url or ""), str(getattr(self.image or "", "url", self.image or ""))
        self.categories = _category_path(self.categories)
        self.also_in = [path for path in map(_category_path, as_list(self.also_in)) if path]
        self.attributes = _attributes(self.attributes or {})
        self.added = _moment(self.added)
        self.price = _price(self.price)
        self.rating = None if self.rating is None else float(self.rating)


@dataclass(slots=True)
class Price:
    """What one shopper would pay for a product. An amount is any number, or a money object."""

    amount: Decimal
    currency: str = ""  # by default the money object's, or else the catalogue's
    was: Decimal | None = None  # the former price, which is dropped unless it is higher

    def __post_init__(self) -> None:
        currency = str(self.currency or getattr(self.amount, "currency", ""))
        own_currency = get_catalog().currency
        self.currency = currencies.currency_code(currency, own_currency) or currency or own_currency
        amount = _price(self.amount)
        if amount is None:
            raise ValueError("A Price needs an amount. For a product that has no price, return None.")
        self.amount = amount
        was = _price(self.was)
        self.was = was if was is not None and was > amount else None


@dataclass(frozen=True)
class CartForm:
    """The POST request that puts one product or variant in the shop's cart. We add the CSRF token."""

    url: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""  # of a variant in its product's menu; by default `str(variant)`
    price: Price | None = None  # of a row of `Catalog.variants` that does not cost what its product does


def as_list(value: Any) -> list[Any]:
    """Returns the members of a collection or a relation, one thing as a list of it, and None as []."""
    if value is None:
        return []
    if isinstance(value, Manager):
        return list(value.all())
    if isinstance(value, str | Promise | Model) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def attribute_value(value: Any) -> Value | None:
    """Returns a value as text, a number or a boolean, or None if it says nothing."""
    value = getattr(value, "amount", value)  # a money object
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        return as_number(value)
    return str(value).replace("\0", "").strip() or None


def _attributes(attributes: Mapping[str, Any]) -> dict[str, Value | list[Value]]:
    cleaned: dict[str, Value | list[Value]] = {}
    for name, given in attributes.items():
        members = as_list(given)
        values = [value for value in map(attribute_value, members) if value is not None]
        if values:
            is_single = members == [given]
            cleaned[str(name)] = values[0] if is_single else values
    return cleaned


def _category_path(categories: Any) -> list[str]:
    if isinstance(categories, str | Promise):
        categories = str(categories).split(SEPARATOR)
    return [str(name) for name in as_list(categories) if name]


def _moment(value: date | None) -> datetime | None:
    """Returns a time as the database stores it. A date, or a time without a zone, is in `TIME_ZONE`."""
    if value is None:
        return None
    if not isinstance(value, date):
        raise ValueError(f"`added` is {value!r}, which is not a date or a time.")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    zone = timezone.get_default_timezone()
    if timezone.is_naive(moment):
        moment = timezone.make_aware(moment, zone)
    return moment if settings.USE_TZ else timezone.make_naive(moment, zone)


def _price(price: Any) -> Decimal | None:
    if price is None or (type(price) is Decimal and price.is_finite()):
        return price
    if (amount := amount_of(price)) is None:
        raise ValueError(f"The price is {price!r}, which is not a number.")
    return amount


def amount_of(value: Any) -> Decimal | None:
    """A finite number of any type, or the `amount` of a money object. None for anything else."""
    try:
        number = Decimal(str(getattr(value, "amount", value)))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


@dataclass(frozen=True, kw_only=True)
class Purchase:
    """One line of an order."""

    order: object
    product: Any  # a product or a variant; or else a product's primary key, or a variant's SKU
    placed_at: datetime
    line: object = None
    customer: Any = None  # a user, or a customer's key
    visitor: str | None = None  # what `visitor_key` gave at checkout
    quantity: int | Decimal = 1
    price: Decimal | None = None  # per unit
    currency: str = ""
    refunded: int | Decimal = 0  # a quantity


@dataclass(frozen=True, kw_only=True)
class Review:
    """A rating that a customer gave before the app was installed."""

    product: Any
    customer: Any  # a user, or a customer's key
    rating: float
    written_at: datetime
    review: str = ""


class Catalog:
    """Tells the app about the shop's products. Only `queryset` is required."""

    queryset: QuerySet
    product_view: str = ""
    reference_field: str = "pk"
    rating_scale: tuple[float, float] = (1, 5)
    currency: str = ""
    public_attributes: Sequence[str] = ()  # the only ones that a browser may see or filter by
    widget_template: str = "recommender/widget.html"
    cart_url: str = ""  # the URL name or the path that "Add to cart" posts to

    # Only for variants that are a model of their own. For those that are products too, see `parent`.
    variants: QuerySet | None = None
    variant_parent_field: str = "product"
    variant_reference_field: str = ""

    def describe(self, product: Any) -> Item:
        url = product.get_absolute_url() if hasattr(product, "get_absolute_url") else ""
        return Item(title=str(product), url=url)

    def available(self, products: QuerySet, request: HttpRequest | None) -> Iterable[Any]:
        """Those of the products that may be shown now."""
        return products

    def available_variants(self, variants: QuerySet, request: HttpRequest | None) -> Iterable[Any]:
        """Those of the variants that a cart button may offer now."""
        return self.available(variants, request) if self.variants is None else variants

    def cart_form(self, product: Any, request: HttpRequest | None) -> CartForm | None:
        """How a product or a variant is put in the cart. None for one that must be bought on its page."""
        url = self.cart_url
        if "/" not in url:
            try:
                url = reverse(self.cart_url)
            except NoReverseMatch:
                url = reverse(self.cart_url, args=[product.pk])
        return CartForm(str(url), {"product": product.pk, "quantity": 1})

    def price(self, product: Any, request: HttpRequest | None, customer: Any) -> Price | None:
        """What this shopper would pay. `customer` is a user or None, and an e-mail has no request."""
        amount = self.describe(product).price
        return None if amount is None else Price(amount, self.currency)

    def parent(self, product: Any) -> Any:
        """A variant's parent, which must be in `queryset` too. None for any other product."""
        return None

    def category_path(self, category: Any) -> str:
        """The name or path of one of the shop's own objects that is passed as `category`."""
        return str(category)

    def purchases(self, since: datetime) -> Iterable[Purchase]:
        """The lines of paid orders that were placed or changed since then."""
        return ()

    def past_reviews(self) -> Iterable[Review]:
        """Read once, by the first training. Later ones come through `track`."""
        return ()

    def customer_key(self, user: Any) -> str:
        if not hasattr(user, "is_authenticated"):  # profile 7 would get the history of user 7
            raise TypeError(f"{user!r} is not a user. A customer is a user, or a key as text.")
        return f"user:{user.pk}"

    def may_track(self, request: HttpRequest) -> bool:
        """Whether this visitor has consented to tracking and to personal lists."""
        return True

    def companions(self, keys: Sequence[str]) -> Iterable[Any]:
        """Primary keys of the products that the shop has picked to go with these, best first."""
        return ()

    def traits(self, customers: Sequence[str]) -> Mapping[str, Mapping[str, str | float]]:
        """Facts such as a country or an age, by customer key, for the algorithms that use them."""
        return {}

    def format_price(self, price: Decimal) -> str:
        return currencies.format_price(price, self.currency, get_language() or settings.LANGUAGE_CODE)

    def view_lookup(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The filter that finds a product from the named arguments of `product_view`'s URL."""
        meta = self.queryset.model._meta
        unique = [column.name for column in meta.concrete_fields if column.unique]
        has_slug = any(column.name == "slug" for column in meta.concrete_fields)
        for lookup in ["pk", *unique, *["slug"] * has_slug]:
            for name in (f"product_{lookup}", f"{meta.model_name}_{lookup}", lookup):
                if name in arguments:
                    return {lookup: arguments[name]}
        return {}


def get_catalog() -> Catalog:
    path = conf.catalog
    if not path:
        raise ImproperlyConfigured("Set RECOMMENDER_CATALOG to the dotted path of your Catalog class.")
    return _load(path)


@worker.memoize(None)
def _load(path: str) -> Catalog:
    catalog = import_string(path)()
    if not isinstance(catalog, Catalog):
        return catalog  # the system check reports it
    # Reports compare the catalogue's currency with stored codes, so "£" has to become "GBP".
    code = currencies.currency_code(catalog.currency)
    if code and code != catalog.currency:
        with suppress(AttributeError):  # a property
            catalog.currency = code
    return catalog
