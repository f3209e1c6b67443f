"""Two algorithms' lists for one placement, side by side. The serving code makes them, and records nothing."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import algorithms_for, title_of
from recommender.admin.fields import ProductField, suggesting
from recommender.admin.placements import explanations
from recommender.admin.placements.previewing import PreviewedList, ShopperForm
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.products import by_key
from recommender.engine.terms import Purpose
from recommender.experiments.running import active_experiment
from recommender.models import ModelVersion, Placement
from recommender.serving.errors import InvalidRequestError
from recommender.serving.listing.preview import preview_listing
from recommender.serving.pipeline import make_lists
from recommender.serving.request import ListRequest, excluded_keys
from recommender.serving.where import Where, parse_where, product_filter_of


class PreviewForm(ShopperForm):
    placement = forms.ChoiceField(label=_("Placement"), required=False)
    left = forms.ChoiceField(label=_("Algorithm"), required=False)
    right = forms.ChoiceField(label=_("Compare with"), required=False)
    category = forms.CharField(label=_("In this category"), required=False, widget=suggesting("category"))
    where = forms.CharField(
        label=_("With these attributes"), required=False, help_text=_("Such as size=9&price__lte=50")
    )
    exclude = ProductField(label=_("Leave these out"), many=True)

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
        self.offer("placement", {slug: f"{one} ({slug})" for slug, one in placements.items()})
        for side in ("left", "right"):
            self.offer(side, {name: title_of(name) for name in names})

    def clean_where(self) -> Where:
        try:
            return parse_where(self.cleaned_data["where"])
        except InvalidRequestError as error:
            raise forms.ValidationError(str(error)) from None


@dataclass
class Side(PreviewedList):
    algorithm: str = ""

    @property
    def is_untrained(self) -> bool:
        return bool(self.algorithm) and self.made.algorithm != self.algorithm

    @property
    def is_training(self) -> bool:
        return (
            self.is_untrained and ModelVersion.objects.unfinished().filter(algorithm=self.algorithm).exists()
        )


def preview_context(request: HttpRequest, placements: dict[str, Placement]) -> dict[str, Any]:
    form = PreviewForm(request, placements)
    needs_products = Purpose(form.chosen.purpose).needs_products
    is_ready = form.is_valid() and (form.cleaned_data["products"] or not needs_products)
    overruled_by = _overruling_note(form.chosen)
    return {
        "form": form,
        "needs_products": needs_products,
        "notes": [overruled_by] if overruled_by else [],
        "sides": _sides(form, is_overruled=bool(overruled_by)) if is_ready else [],
    }


def _overruling_note(placement: Placement) -> str:
    """Returns why shoppers do not simply get the placement's own algorithm, if they do not."""
    note = explanations.switch_note(placement)
    active = active_experiment(placement.slug)
    if active is not None and not note:
        return _("The A/B test “%s” decides what shoppers get here.") % active.experiment
    return note


def _sides(form: PreviewForm, *, is_overruled: bool) -> list[Side]:
    placement, chosen, shopper = form.chosen, form.cleaned_data, form.shopper()
    products = chosen["products"] if Purpose(placement.purpose).needs_products else []
    product_filter = product_filter_of(chosen["category"], chosen["where"])
    excluded = frozenset(excluded_keys(by_key(chosen["exclude"]).values()))
    sides = []
    for name in dict.fromkeys([chosen["left"], chosen["right"] or chosen["left"]]):
        is_chosen = name == placement.algorithm
        config = None if is_chosen else AlgorithmConfig(name)
        request = ListRequest(
            placement,
            shopper,
            placement.count,
            tuple(products),
            product_filter,
            exclude=excluded,
            algorithm_config=config,
        )
        made = preview_listing(request) if placement.is_listing else make_lists([request])[0]
        side = Side(made, title_of(name) if name else str(placement), algorithm=name)
        if is_chosen and not is_overruled:
            side.badge = str(_("In use"))
        if chosen["why"] and not placement.is_listing:
            side.answer = explanations.why(chosen["why"], made, [made], set())
        sides.append(side)
    return sides
