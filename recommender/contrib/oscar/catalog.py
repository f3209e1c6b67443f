"""Oscar's products, orders and reviews. Subclass it to change one thing, such as consent."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_language
from oscar.core.loading import get_class, get_model
from oscar.templatetags.currency_filters import currency

from recommender.catalog import CartForm, Catalog, Item, Price, Purchase, Review
from recommender.contrib.oscar.attributes import attributes_of, prefetch_values
from recommender.core.runtime import worker
from recommender.engine.filters import ROOT, SEPARATOR

Product = get_model("catalogue", "Product")
Line = get_model("order", "Line")
Selector = get_class("partner.strategy", "Selector")

_FAILURE = re.compile("fail|declin|reject|void", re.IGNORECASE)


def _products() -> QuerySet:
    """Returns the products with all that a strategy and a card read, so a longer list adds no query."""
    brands = get_model("catalogue", "ProductAttributeValue").objects.filter(
        product=OuterRef("pk"), attribute__code__in=["brand", "manufacturer"]
    )
    names = brands.values_list(Coalesce("value_option__option", "value_text", output_field=TextField()))
    return (
        Product.objects.base_queryset()
        .select_related("parent")
        .prefetch_public_children(
            Product.objects.public().prefetch_related("stockrecords", prefetch_values())
        )
        .prefetch_related(prefetch_values())
        .prefetch_browsable_categories()
        .annotate(recommender_brand=Subquery(names[:1]))
    )


class OscarCatalog(Catalog):
    queryset = _products()
    product_view = "catalogue:detail"
    currency = getattr(settings, "OSCAR_DEFAULT_CURRENCY", "")
    widget_template = "recommender/oscar/widget.html"
    sorts_by_recommendation = False  # whether "Recommended" is the order until the shopper picks another
    # Each shop names its own statuses. An order or a line whose status matches is no sale.
    lost_status = re.compile("cancel|refund|return|fail|declin|reject|void", re.IGNORECASE)
    # Exceptions to that: a refund, return or cancellation that is only asked for, or that did not happen.
    unsettled_status = re.compile(
        r"^(?!cancell?ed|returned|refunded)"
        r".*(?:request|pending|await|initiat|in progress|authori[sz]ed|refundable|returnable)"
        r"|(?:refund|return|cancellation)\W+(?:fail|declin|reject|denied|refused|cancel)"
        r"|(?:failed|declined|rejected|denied|no|not) (?:refund|return|cancel)",
        re.IGNORECASE,
    )
    # A status that does not say which lines or how many. The line's payment and shipping events do.
    partial_status = re.compile(r"(?:\b|_)part(?:ial|ly|\b|_)", re.IGNORECASE)

    def describe(self, product: Any) -> Item:
        strategy = Selector().strategy()
        price = _price(strategy, product)
        deepest_first = sorted(product.get_categories(), key=lambda category: -category.depth)
        paths = [_category_names(category, get_language()) for category in deepest_first]
        return Item(
            title=product.get_title(),
            text=product.description,
            brand=getattr(product, "recommender_brand", ""),
            categories=paths[0] if paths else (),
            also_in=paths[1:],
            attributes=attributes_of([product, *_children_on_sale(strategy, product)]),
            added=product.date_created,
            price=price.amount if price else None,
            url=product.get_absolute_url(),
            image=_image_url(product),
            rating=product.rating,
        )

    def price(self, product: Any, request: HttpRequest | None, customer: Any) -> Price | None:
        return _price(_strategy(request, customer), product)

    def available(self, products: Any, request: HttpRequest | None) -> Iterator[Any]:
        strategy = _strategy(request, getattr(request, "user", None))
        for product in products.browsable():
            info = _purchase_info(strategy, product)
            if info.price.exists and info.availability.is_available_to_buy:
                yield product

    def available_variants(self, variants: Any, request: HttpRequest | None) -> Iterator[Any]:
        strategy = _strategy(request, getattr(request, "user", None))
        for child in variants.public():
            if strategy.fetch_for_product(child).availability.is_available_to_buy:
                yield child

    def cart_form(self, product: Any, request: HttpRequest | None) -> CartForm | None:
        shown = product.parent or product
        if shown.has_options:  # such as an engraving, which only the product's page asks for
            return None
        url = reverse("basket:add", args=[shown.pk])
        if not product.is_child:
            return CartForm(url, {"quantity": 1})
        label = product.attribute_summary or product.get_title()
        return CartForm(url, {"quantity": 1, "child_id": product.pk}, label)

    def parent(self, product: Any) -> Any:
        return product.parent

    def category_path(self, category: Any) -> str:
        if not hasattr(category, "get_ancestors_and_self"):
            return super().category_path(category)
        return ROOT + SEPARATOR.join(_category_names(category, get_language()))

    def companions(self, keys: Sequence[str]) -> list[Any]:
        picks = get_model("catalogue", "ProductRecommendation").objects.filter(primary__in=keys)
        found = picks.order_by("-ranking").values_list("recommendation__parent", "recommendation")
        return [parent or product for parent, product in found]

    def format_price(self, price: Decimal) -> str:
        return currency(price, self.currency)

    def purchases(self, since: datetime) -> Iterator[Purchase]:
        lines = Line.objects.filter(order__in=self._changed_orders(since), product__isnull=False)
        lines = lines.select_related("order__user", "product__parent").prefetch_related(
            "payment_event_quantities__event__event_type", "shipping_event_quantities__event__event_type"
        )
        for line in lines.order_by("order", "pk").iterator(2000):
            yield Purchase(
                placed_at=line.order.date_placed,
                customer=line.order.user,
                product=line.product,
                refunded=self.refunded(line),
                **purchase_fields(line),
            )

    def _changed_orders(self, since: datetime) -> QuerySet:
        changed = Q(date_placed__gte=since)
        for name in ("OrderStatusChange", "PaymentEvent", "ShippingEvent", "OrderNote"):
            recent = get_model("order", name).objects.filter(date_created__gte=since)
            changed |= Q(pk__in=recent.values("order"))
        # Oscar does not date a change of a line's status. So a training's sync, which looks back for weeks,
        # reads all lines that are no sale. The frequent syncs between trainings are spared that.
        if since < timezone.now() - timedelta(days=1):
            statuses = Line.objects.order_by().values_list("status", flat=True).distinct()
            lost = [status for status in statuses if self._is_lost(status)]
            changed |= Q(pk__in=Line.objects.filter(status__in=lost).values("order"))
        return get_model("order", "Order").objects.filter(changed)

    def refunded(self, line: Any) -> int:
        """Returns how many units of an order line are no sale."""
        for status in (line.order.status, line.status):
            if self._is_lost(status) and not self.partial_status.search(status):
                return line.quantity

        # The same units are usually both returned and refunded.
        units = max(self._units_refunded(line), self._units_returned(line))
        return min(units, line.quantity)

    def _units_refunded(self, line: Any) -> int:
        payments = sorted(line.payment_event_quantities.all(), key=lambda payment: payment.pk)
        units = 0
        for payment in payments:
            name = payment.event.event_type.name
            was_tried_again = _FAILURE.search(name) and payment is not payments[-1]
            if self._is_lost(name) and not was_tried_again:
                units += payment.quantity
        return units

    def _units_returned(self, line: Any) -> int:
        units = 0
        for shipment in line.shipping_event_quantities.all():
            name = shipment.event.event_type.name
            if self._is_lost(name) and not _FAILURE.search(name):
                units += shipment.quantity
        return units

    def _is_lost(self, name: str) -> bool:
        """Whether the name of a status or an event says that there was no sale."""
        words = name.replace("_", " ")
        return bool(self.lost_status.search(name)) and not self.unsettled_status.search(words)

    def past_reviews(self) -> Iterator[Review]:
        if "reviews" not in apps.app_configs:
            return
        approved = get_model("reviews", "ProductReview").objects.approved()
        reviews = approved.exclude(user=None).exclude(product=None)
        for review in reviews.select_related("user", "product__parent").iterator():
            yield Review(
                product=review.product,
                customer=review.user,
                written_at=review.date_created,
                **rating_fields(review),
            )


def purchase_fields(line: Any) -> dict[str, Any]:
    """Returns a line's fields for `track` and `Purchase`. The price is per unit, after discounts."""
    return {
        "order": line.order.number,
        "line": line.pk,
        "quantity": line.quantity,
        "price": line.line_price_incl_tax / (line.quantity or 1),
        "currency": line.order.currency,
    }


def rating_fields(review: Any) -> dict[str, Any]:
    """Returns a review's fields. Oscar's score of 0 counts as one star, and text only once approved."""
    return {
        "rating": max(review.score, 1),
        "review": f"{review.title}. {review.body}" if review.is_approved else "",
    }


def _strategy(request: HttpRequest | None, user: Any) -> Any:
    """Returns the shopper's strategy. It is kept for the page, as a selector may query the database."""
    if user is not None and not user.is_authenticated:
        user = None
    holder: Any = request if request is not None else user
    if holder is None:
        return Selector().strategy()
    if not hasattr(holder, "recommender_strategies"):
        holder.recommender_strategies = {}
    strategies = holder.recommender_strategies
    key = user.pk if user else None
    if key not in strategies:
        strategies[key] = _select_strategy(request, user)
    return strategies[key]


def _select_strategy(request: Any, user: Any) -> Any:
    """Asks the shop's selector, unless Oscar's middleware has already done so for this very user.

    In the API, or on a member of staff's page, the request's own strategy is that of someone else.
    """
    if request is None:
        strategy = Selector().strategy(user=user)
        strategy.user = user  # Oscar's strategies read it from the request alone
        return strategy
    shopper = user or AnonymousUser()
    is_api_call = hasattr(request, "recommender_server")
    if hasattr(request, "strategy") and not is_api_call and request.user == shopper:
        return request.strategy
    shoppers_request = copy(request)
    shoppers_request.user = shopper
    return Selector().strategy(request=shoppers_request, user=shopper)


def _price(strategy: Any, product: Any) -> Price | None:
    price = _purchase_info(strategy, product).price
    if not price.exists:
        return None
    return Price(price.incl_tax if price.is_tax_known else price.excl_tax, price.currency or "")


def _image_url(product: Any) -> str:
    if not product.images.all():
        return ""  # `primary_image` would give Oscar's picture for a missing image
    return product.primary_image().original.url


def _children_on_sale(strategy: Any, product: Any) -> Iterator[Any]:
    """A size that has sold out is not among its parent's sizes."""
    if product.is_parent:
        for child in product.get_public_children():
            if strategy.fetch_for_product(child).availability.is_available_to_buy:
                yield child


def _purchase_info(strategy: Any, product: Any) -> Any:
    return strategy.fetch_for_parent(product) if product.is_parent else strategy.fetch_for_product(product)


@worker.memoize(5000, seconds=60)
def _category_names(category: Any, language: str) -> list[str]:
    return [one.name for one in category.get_ancestors_and_self()]
