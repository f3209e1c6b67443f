"""One form for every kind of rule."""

from copy import copy
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.fields import PickingForm, ProductField, suggesting, time_input
from recommender.core.products import by_key, parent_key
from recommender.models import Rule

Action = Rule.Action

_TARGETS = ("product", "brand", "category")
_FIELDS_OF: dict[str, tuple[str, ...]] = {
    Action.PIN: _TARGETS,
    Action.BOOST: _TARGETS,
    Action.BURY: _TARGETS,
    Action.BLOCK: _TARGETS,
    Action.PRICE: ("brand", "category", "min_price", "max_price"),
    Action.CAP: ("category", "limit"),
    Action.COMPANION: ("beside", "product"),
}
_DETAILS = ("beside", *_TARGETS, "min_price", "max_price", "limit")


class RuleForm(PickingForm, forms.ModelForm):
    product = ProductField(label=_("Product"), many=True, help_text=_("Pick several to get a rule for each."))
    beside = ProductField(label=_("When a shopper looks at"))

    class Meta:
        model = Rule
        fields = ["action", *_DETAILS, "placement", "starts", "ends", "enabled"]
        widgets = {
            "brand": suggesting("brand"),
            "category": suggesting("category"),
            "starts": time_input(),
            "ends": time_input(),
        }
        labels = {"enabled": _("This rule is on")}
        help_texts = {"placement": ""}

    def __init__(self, request: HttpRequest, data: Any, rule: Rule | None) -> None:
        if data is not None:
            # The page hides the fields that the action has no use for, and they must not narrow the rule.
            data = data.copy()
            for name in set(_DETAILS) - set(_FIELDS_OF.get(data.get("action"), _DETAILS)):
                data[name] = data[f"{name}_search"] = ""
        super().__init__(request, data, instance=rule or Rule(action=Action.PIN))
        self.fields["placement"].empty_label = _("Everywhere")  # type: ignore[attr-defined]
        self.products: list[str] = []

    def details(self) -> list[tuple[forms.BoundField, str]]:
        """Each with the actions that use it."""
        return [
            (self[name], " ".join(action for action, names in _FIELDS_OF.items() if name in names))
            for name in _DETAILS
        ]

    def clean_product(self) -> str:
        self.products = list(dict.fromkeys(_parent(key) for key in self.cleaned_data["product"]))
        return next(iter(self.products), "")

    def clean_beside(self) -> str:
        beside = self.cleaned_data["beside"]
        return beside and _parent(beside)

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("beside") in self.products[1:]:
            self.add_error("beside", _("A product cannot be its own companion."))

    def save_all(self) -> list[Rule]:
        rules = [self.save()]
        for product in self.products[1:]:
            twin = copy(self.instance)
            twin.pk, twin.product = None, product
            twin.save()
            rules.append(twin)
        return rules


def _parent(key: str) -> str:
    if not (product := by_key([key]).get(key)):
        raise forms.ValidationError(_("This product is no longer in the shop."))
    return parent_key(product)
