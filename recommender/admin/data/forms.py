"""What the owner can search events and ratings by."""

from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from recommender.admin.data.browsing import Page, Place, browse
from recommender.admin.fields import CustomerField, PickingForm, ProductField, date_input
from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.models.events import is_kind
from recommender.reports.days import EARLIEST, ONE_DAY, midnight

KINDS = {
    Kind.VIEW.value: _("Viewed"),
    Kind.WISHLIST.value: _("Saved"),
    Kind.CART.value: _("Added to cart"),
    Kind.PURCHASE.value: _("Bought"),
}
_POSSIBLE_DAYS = [MinValueValidator(EARLIEST), MaxValueValidator(date(2999, 1, 1))]


class SearchForm(PickingForm, forms.Form):
    customer = CustomerField(label=_("Customer"))
    product = ProductField(label=_("Product"))
    until = forms.DateField(label=_("Up to"), required=False, widget=date_input(), validators=_POSSIBLE_DAYS)
    before = forms.DateTimeField(required=False, widget=forms.HiddenInput)
    below = forms.IntegerField(required=False, widget=forms.HiddenInput, min_value=0, max_value=2**63 - 1)

    def streams(self) -> list[QuerySet]:
        raise NotImplementedError

    def unindexed(self) -> Q:
        return self.equal(product="product")

    def equal(self, **columns: str) -> Q:
        """Each column against the field that is named for it, if that is filled in."""
        values = {column: self.cleaned_data[name] for column, name in columns.items()}
        return Q(**{column: value for column, value in values.items() if value not in ("", None)})

    def page(self) -> Page:
        if not self.is_valid():
            return Page([], None)
        before, below, until = (self.cleaned_data[name] for name in ("before", "below", "until"))
        start = Place(before, below or 0) if before else until and Place(midnight(until + ONE_DAY))
        return browse(self.streams(), start, self.unindexed())


class EventSearch(SearchForm):
    kind = forms.TypedChoiceField(
        label=_("What happened"), choices=[("", _("Anything")), *KINDS.items()], coerce=int, required=False
    )
    order = forms.CharField(label=_("Order number"), required=False)
    field_order = ["customer", "product", "kind", "order", "until"]

    def streams(self) -> list[QuerySet]:
        chosen = self.cleaned_data["kind"]
        if few := self.equal(person="customer", order="order"):
            return [Event.objects.filter(few) if chosen == "" else Event.objects.filter(few, is_kind(chosen))]
        return [Event.objects.filter(kind=kind) for kind in KINDS if chosen in ("", kind)]


class RatingSearch(SearchForm):
    words = forms.CharField(label=_("Review contains"), required=False, max_length=100)
    field_order = ["customer", "product", "words", "until"]

    def streams(self) -> list[QuerySet]:
        return [Rating.objects.filter(self.equal(person="customer"))]

    def unindexed(self) -> Q:
        return self.equal(product="product", review__icontains="words")
