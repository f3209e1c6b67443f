"""Two algorithms' lists, side by side. They come from the serving code, which records nothing."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import algorithms_for, title_of
from recommender.admin.fields import CustomerField, PickingForm, ProductField, suggesting
from recommender.admin.permissions import may
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.db import epoch
from recommender.core.products import by_key, parent_key
from recommender.engine.terms import Kind, Purpose
from recommender.models import ModelVersion, Placement
from recommender.serving.cards import CardList
from recommender.serving.errors import InvalidRequestError
from recommender.serving.history import StoredHistory
from recommender.serving.listing.preview import preview_listing
from recommender.serving.pipeline import make_lists
from recommender.serving.prices import format_amount, price_for
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.where import Where, parse_where, product_filter_of


class PreviewForm(PickingForm, forms.Form):
    placement = forms.ChoiceField(label=_("Placement"), required=False)
    left = forms.ChoiceField(label=_("Algorithm"), required=False)
    right = forms.ChoiceField(label=_("Compare with"), required=False)
    products = ProductField(label=_("On the page or in the cart"), many=True)
    customer = CustomerField(label=_("A real customer"))
    viewed = ProductField(label=_("Pretend they viewed"), many=True)
    bought = ProductField(label=_("Pretend they bought"), many=True)
    category = forms.CharField(label=_("In this category"), required=False, widget=suggesting("category"))
    where = forms.CharField(
        label=_("With these attributes"), required=False, help_text=_("Such as size=9&price__lte=50")
    )

    def __init__(self, request: HttpRequest, placements: dict[str, Placement]) -> None:
        """Another placement may not offer the algorithms that were chosen, and then gets its own."""
        data = request.GET.copy()
        self.chosen = placements.get(data.get("placement", "")) or next(iter(placements.values()))
        names, live = list(algorithms_for(self.chosen.purpose)), ModelVersion.objects.live()
        left = data["left"] if data.get("left") in names else self.chosen.algorithm
        rivals = sorted((name for name in names if name != left), key=lambda name: name not in live)
        right = str(data["right"]) if data.get("right") in names else next(iter(rivals), "")
        data.update({"placement": self.chosen.slug, "left": left if left in names else "", "right": right})
        super().__init__(request, data)
        self._offer("placement", {slug: f"{one.title or slug} ({slug})" for slug, one in placements.items()})
        for side in ("left", "right"):
            self._offer(side, {name: title_of(name) for name in names})
        if not may(request, "view_event"):
            del self.fields["customer"]

    def clean_where(self) -> Where:
        try:
            return parse_where(self.cleaned_data["where"])
        except InvalidRequestError as error:
            raise forms.ValidationError(str(error)) from None

    def _offer(self, name: str, choices: dict[str, str]) -> None:
        self.fields[name].choices = list(choices.items())  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Side:
    algorithm: str
    made: CardList
    is_chosen: bool  # by the placement

    @property
    def title(self) -> str:
        return title_of(self.algorithm) if self.algorithm else self.made.request.placement.title

    @property
    def is_untrained(self) -> bool:
        return bool(self.algorithm) and self.made.algorithm != self.algorithm

    @property
    def is_training(self) -> bool:
        return (
            self.is_untrained and ModelVersion.objects.unfinished().filter(algorithm=self.algorithm).exists()
        )

    @property
    def cards(self) -> list[tuple[Any, str]]:
        """Each with the price that the chosen customer would see."""
        cards = []
        for card in self.made.cards:
            price = price_for(card, self.made.request.shopper)
            cards.append((card, format_amount(price.amount, price.currency) if price else ""))
        return cards


def preview_context(request: HttpRequest) -> dict[str, Any]:
    if not (placements := {placement.slug: placement for placement in Placement.objects.all()}):
        return {}
    form = PreviewForm(request, placements)
    needs_products = Purpose(form.chosen.purpose).needs_products
    is_ready = form.is_valid() and (form.cleaned_data["products"] or not needs_products)
    return {
        "form": form,
        "needs_products": needs_products,
        "sides": _sides(form.chosen, form.cleaned_data) if is_ready else [],
    }


def _sides(placement: Placement, chosen: dict[str, Any]) -> list[Side]:
    shopper = Shopper.of(None, chosen.get("customer"))
    shopper.history = _made_up(shopper.history, chosen["bought"], chosen["viewed"])
    products = _parents(chosen["products"]) if Purpose(placement.purpose).needs_products else []
    product_filter = product_filter_of(chosen["category"], chosen["where"])
    sides = []
    for name in dict.fromkeys([chosen["left"], chosen["right"] or chosen["left"]]):
        is_chosen = name == placement.algorithm
        config = None if is_chosen else AlgorithmConfig(name)
        request = ListRequest(
            placement, shopper, placement.count, tuple(products), product_filter, algorithm_config=config
        )
        made = preview_listing(request) if placement.is_listing else make_lists([request])[0]
        sides.append(Side(name, made, is_chosen))
    return sides


def _made_up(history: StoredHistory, bought: list[str], viewed: list[str]) -> StoredHistory:
    """The added events are a minute apart, and the last is just now."""
    events = [(key, Kind.PURCHASE) for key in _parents(bought)]
    events += [(key, Kind.VIEW) for key in _parents(viewed)]
    now = epoch(timezone.now())
    for minutes, (key, kind) in enumerate(reversed(events)):
        history = history.plus(key, kind, now - 60 * minutes)
    return history


def _parents(keys: list[str]) -> list[str]:
    return [parent_key(product) for product in by_key(keys).values()]
