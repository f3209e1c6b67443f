"""The form that adds and changes a placement."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import Algorithms, algorithms_for
from recommender.admin.config_forms import AlgorithmConfigForm
from recommender.models.placements import BUILT_IN_PLACEMENTS

_USUAL_ALGORITHM = {purpose.value: algorithm for _title, purpose, algorithm in BUILT_IN_PLACEMENTS.values()}


class PlacementForm(AlgorithmConfigForm):
    class Meta:
        labels = {"enabled": _("Show this widget")}
        help_texts = {
            "title": _("What shoppers read above the products."),
            "slug": _("Letters, digits and hyphens, such as home-offers. It cannot be changed later."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.save_only_edits()
        if self.instance.is_listing and "enabled" in self.fields:
            self.fields["enabled"].label = _("Put products in each shopper’s order")

    def get_algorithms(self) -> Algorithms:
        return algorithms_for(self.instance.purpose)

    def clean(self) -> None:
        super().clean()
        if not self.instance.pk:
            purpose = self.cleaned_data.get("purpose", self.instance.purpose)
            self.instance.algorithm = _USUAL_ALGORITHM.get(purpose, "")
