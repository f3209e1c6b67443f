"""What the owner can search events and ratings by."""

from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from recommender.admin.data.pagination import Cursor, Page, read_page
from recommender.admin.fields import CustomerField, PickingForm, ProductField, date_input
from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.models.events import is_kind
from recommender.reports.days import EARLIEST, ONE_DAY, midnight

KIND_LABELS = {
    Kind.VIEW.value: _("Viewed"),
    Kind.WISHLIST.value: _("Saved"),
    Kind.CART.value: _("Added to cart"),
    Kind.PURCHASE.value: _("Bought"),
}
_DATE_VALIDATORS = [MinValueValidator(EARLIEST), MaxValueValidator(date(2999, 1, 1))]


class SearchForm(PickingForm, forms.Form):
    customer = CustomerField(label=_("Customer"))
    product = ProductField(label=_("Product"))
    until = forms.DateField(
        label=_("Up to"), required=False, widget=date_input(), validators=_DATE_VALIDATORS
    )
    # The time and the id of the page's cursor.
    before = forms.DateTimeField(required=False, widget=forms.HiddenInput)
    below = forms.IntegerField(required=False, widget=forms.HiddenInput, min_value=0, max_value=2**63 - 1)

    def querysets(self) -> list[QuerySet]:
        """Returns the rows to search, narrowed by the conditions that an index serves."""
        raise NotImplementedError

    def unindexed_condition(self) -> Q:
        return self.condition(product="product")

    def condition(self, **field_names: str) -> Q:
        """Returns a filter in which each lookup has the value of the named field, if that is filled in."""
        condition = Q()
        for lookup, name in field_names.items():
            if self.cleaned_data[name]:
                condition &= Q((lookup, self.cleaned_data[name]))
        return condition

    def page(self) -> Page:
        if not self.is_valid():
            return Page([], None)
        return read_page(self.querysets(), self._start(), self.unindexed_condition())

    def _start(self) -> Cursor | None:
        values = self.cleaned_data
        if values["before"]:
            return Cursor(values["before"], values["below"] or 0)
        if values["until"]:
            return Cursor(midnight(values["until"] + ONE_DAY))
        return None


class EventSearchForm(SearchForm):
    kind = forms.TypedChoiceField(
        label=_("What happened"),
        choices=[("", _("Anything")), *KIND_LABELS.items()],
        coerce=int,
        required=False,
    )
    order = forms.CharField(label=_("Order number"), required=False)
    field_order = ["customer", "product", "kind", "order", "until"]

    def querysets(self) -> list[QuerySet]:
        chosen_kind = self.cleaned_data["kind"]
        person_or_order = self.condition(person="customer")
        # Shops print "#9003" for the order 9003, and some exports store it that way.
        number = self.cleaned_data["order"].removeprefix("#").strip()
        if self.cleaned_data["order"]:
            person_or_order &= Q(order__in=[number, f"#{number}"])
        if person_or_order:
            events = Event.objects.filter(person_or_order)
            if chosen_kind != "":
                events = events.filter(is_kind(chosen_kind))
            return [events]
        # The index on (kind, time) gives one kind at a time in order.
        kinds = list(KIND_LABELS) if chosen_kind == "" else [chosen_kind]
        return [Event.objects.filter(kind=kind) for kind in kinds]


class RatingSearchForm(SearchForm):
    words = forms.CharField(label=_("Review contains"), required=False, max_length=100)
    field_order = ["customer", "product", "words", "until"]

    def querysets(self) -> list[QuerySet]:
        return [Rating.objects.filter(self.condition(person="customer"))]

    def unindexed_condition(self) -> Q:
        return self.condition(product="product", review__icontains="words")
