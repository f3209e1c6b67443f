"""What Preview's two views share: the shopper to pretend to be, and a list as it is drawn."""

from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.admin.fields import CustomerField, PickingForm, ProductField
from recommender.admin.permissions import may
from recommender.core.config_cache import preferences
from recommender.core.db import epoch
from recommender.core.products import by_key, parent_key
from recommender.engine.terms import Kind
from recommender.models import Rule
from recommender.serving.cards import Card, CardList
from recommender.serving.prices import format_amount, price_for
from recommender.serving.rules import Rules
from recommender.serving.shopper import Shopper
from recommender.serving.stored_history import StoredHistory


class ShopperForm(PickingForm, forms.Form):
    products = ProductField(label=_("On the page or in the cart"), many=True)
    customer = CustomerField(label=_("A real customer"))
    viewed = ProductField(label=_("Pretend they viewed"), many=True)
    bought = ProductField(label=_("Pretend they bought"), many=True)
    why = ProductField(label=_("Why is this product shown, or not?"))

    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(request, data)
        if not may(request, "view_event"):
            del self.fields["customer"]

    def clean_products(self) -> list[str]:
        return _parents(self.cleaned_data["products"])

    def clean_why(self) -> str:
        if not self.cleaned_data["why"]:
            return ""
        keys = _parents([self.cleaned_data["why"]])
        if not keys:
            raise forms.ValidationError(_("This product is not in the catalogue, so it is shown nowhere."))
        return keys[0]

    def offer(self, name: str, choices: dict[str, str]) -> None:
        self.fields[name].choices = list(choices.items())  # type: ignore[attr-defined]

    def shopper(self, page_product: str = "") -> Shopper:
        """Returns the shopper as the shop would know them. It knows nobody while tracking is off."""
        chosen = self.cleaned_data
        if not preferences().tracking_on:
            return Shopper(page_product=page_product, customer=chosen.get("customer"))
        shopper = Shopper.of(None, chosen.get("customer"))
        shopper.page_product = page_product
        viewed = _parents(chosen["viewed"])
        is_tracked = bool(shopper.person) or not chosen.get("customer")
        if page_product and is_tracked:
            viewed.append(page_product)  # the shop records a view before it fills the page's widgets
        shopper.history = _made_up(shopper.history, _parents(chosen["bought"]), viewed)
        return shopper


@dataclass
class PreviewedList:
    made: CardList
    title: str
    notes: list[str] = field(default_factory=list)  # on what decides the list
    answer: str = ""  # to "why is this product shown, or not?"
    badge: str = ""
    is_withheld: bool = False  # by a switch or an arm

    @property
    def cards(self) -> list[tuple[Card, str]]:
        """Each with the price that the chosen customer would see."""
        cards = []
        for card in self.made.cards:
            price = price_for(card, self.made.request.shopper)
            cards.append((card, format_amount(price.amount, price.currency) if price else ""))
        return cards

    @property
    def list_rules(self) -> list[Rule]:
        """The rules that shape the whole list, and so are named on no card."""
        if self.is_withheld or self.made.request.placement.is_listing:
            return []
        rules = Rules(self.made.request)
        return [*rules.filters, *rules.favours]


def _made_up(history: StoredHistory, bought: list[str], viewed: list[str]) -> StoredHistory:
    """The added events are a minute apart, and the last is just now."""
    events = [(key, Kind.PURCHASE) for key in bought]
    events += [(key, Kind.VIEW) for key in viewed]
    now = epoch(timezone.now())
    for minutes, (key, kind) in enumerate(reversed(events)):
        history = history.plus(key, kind, now - 60 * minutes)
    return history


def _parents(keys: list[str]) -> list[str]:
    return [parent_key(product) for product in by_key(keys).values()]
