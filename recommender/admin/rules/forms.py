"""One form for every kind of rule."""

from copy import copy
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommender.admin.fields import PickingForm, ProductField, suggesting
from recommender.admin.forms import EditorForm
from recommender.admin.permissions import may
from recommender.core.attributes import is_known_attribute
from recommender.core.products import by_key, parent_key
from recommender.models import Rule

Action = Rule.Action

_TARGETS = (Action.PIN, Action.BOOST, Action.BURY, Action.BLOCK)
_OF_GROUPS = (*_TARGETS, Action.PRICE, Action.CAP, Action.ONLY)

# The fields that only some actions use, each with those actions. The page hides it for the others.
_ACTIONS_OF_FIELD = {
    "beside": (Action.COMPANION,),
    "product": (*_TARGETS, Action.COMPANION),
    "brand": (*_TARGETS, Action.PRICE, Action.ONLY),
    "category": _OF_GROUPS,
    "attribute": (*_OF_GROUPS, Action.FAVOUR, Action.SAME),
    "comparison": _OF_GROUPS,
    "value": _OF_GROUPS,
    "strength": (Action.FAVOUR,),
    "min_price": (Action.PRICE,),
    "max_price": (Action.PRICE,),
    "limit": (Action.CAP,),
}


class RuleForm(PickingForm, EditorForm):
    product = ProductField(label=_("Product"), many=True, help_text=_("Pick several to get a rule for each."))
    beside = ProductField(label=_("When a shopper looks at"))

    class Meta:
        widgets = {name: suggesting(name) for name in ("brand", "category", "attribute")}
        labels = {"enabled": _("This rule is on")}
        help_texts = {"placement": ""}

    def __init__(self, *args: Any, instance: Rule | None = None, **kwargs: Any) -> None:
        super().__init__(self.request, *args, instance=instance or Rule(action=Action.PIN), **kwargs)
        self.products: list[str] = []
        if "placement" in self.fields:
            self.fields["placement"].empty_label = _("Everywhere")  # type: ignore[attr-defined]
        for name in _ACTIONS_OF_FIELD.keys() & self.fields.keys():
            self[name].only_for = " ".join(_ACTIONS_OF_FIELD[name])  # type: ignore[attr-defined]
        if self.is_bound:
            self._blank_unused_fields()

    def clean_product(self) -> str:
        parents = [self._parent_key(key, self.instance.product) for key in self.cleaned_data["product"]]
        self.products = list(dict.fromkeys(parents))
        if len(self.products) > 1 and not may(self.request, "add_rule"):
            raise forms.ValidationError(_("Pick one product, since you may not add rules."))
        return next(iter(self.products), "")

    def clean_beside(self) -> str:
        key = self.cleaned_data["beside"]
        return key and self._parent_key(key, self.instance.beside)

    def clean_attribute(self) -> str:
        name = self.cleaned_data["attribute"]
        if name and name != self.instance.attribute and not is_known_attribute(name):
            raise forms.ValidationError(_("No product has this attribute."))
        return name

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("beside", self.instance.beside) in self.products[1:]:
            self.add_error("product", _("A product cannot be its own companion."))

    def further_rules(self) -> list[Rule]:
        """Returns an unsaved copy of the rule for each picked product after the first."""
        rules = []
        for key in self.products[1:]:
            rule = copy(self.instance)
            rule.pk = None
            rule.product = key
            rules.append(rule)
        return rules

    def _blank_unused_fields(self) -> None:
        """A field that the page hides for this action must not narrow the rule."""
        action = self.data.get("action") if "action" in self.fields else self.instance.action
        if action not in Action.values:
            return
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name, actions in _ACTIONS_OF_FIELD.items():
            if action not in actions:
                self.data[name] = ""
                self.data[f"{name}_search"] = ""

    def _parent_key(self, key: str, stored_key: str) -> str:
        """Returns the key of a picked product, or of its parent if it is a variant."""
        product = by_key([key]).get(key)
        if product is not None:
            return parent_key(product)
        # A rule whose product has been deleted since can still be changed, such as to turn it off.
        if key == stored_key:
            return key
        raise forms.ValidationError(_("This product is no longer in the shop."))
