"""The forms that add and change a placement."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import algorithms_for
from recommender.admin.config_forms import AlgorithmConfigForm
from recommender.models import Placement
from recommender.models.placements import BUILT_IN_PLACEMENTS

_USUAL_ALGORITHM = {purpose.value: algorithm for _title, purpose, algorithm in BUILT_IN_PLACEMENTS.values()}


class NewPlacementForm(forms.ModelForm):
    """The purpose comes first, since it decides which algorithms there are to choose from."""

    class Meta:
        model = Placement
        fields = ["title", "slug", "purpose"]
        widgets = {"purpose": forms.RadioSelect}
        help_texts = {
            "title": _("What shoppers read above the products."),
            "slug": _("Letters, digits and hyphens, such as home-offers. It cannot be changed later."),
        }

    def clean(self) -> None:
        super().clean()
        self.instance.algorithm = _USUAL_ALGORITHM.get(self.cleaned_data.get("purpose", ""), "")


class PlacementForm(AlgorithmConfigForm):
    class Meta:
        model = Placement
        fields = ["title", "count", "enabled", "diversity", "newcomer_share"]
        labels = {"enabled": _("Show this widget")}

    def __init__(self, data: Any, placement: Placement) -> None:
        super().__init__(data, placement, algorithms_for(placement.purpose))
        if not placement.is_learnt:
            del self.fields["diversity"], self.fields["newcomer_share"]
