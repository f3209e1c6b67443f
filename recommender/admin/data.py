"""What has been recorded: events, ratings, and all that we hold on one customer."""

import json
from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from recommender import privacy
from recommender.admin.browsing import Page, Place, browse
from recommender.admin.fields import CustomerField, PickingForm, ProductField, date_input
from recommender.admin.search import customer_names, product_titles, recent_customers
from recommender.admin.sections import Report, Tab, download, may, require, section
from recommender.catalog import get_catalog
from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.optouts import objects_to_profiling
from recommender.reports.days import ONE_DAY, midnight

_DATA = _("Data")
_KINDS = {
    Kind.VIEW.value: _("Viewed"),
    Kind.WISHLIST.value: _("Saved"),
    Kind.CART.value: _("Added to cart"),
    Kind.PURCHASE.value: _("Bought"),
}
_TONES = {Kind.CART.value: "rec-info", Kind.PURCHASE.value: "rec-good"}
_POSSIBLE_DAYS = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 1, 1))]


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
        label=_("What happened"), choices=[("", _("Anything")), *_KINDS.items()], coerce=int, required=False
    )
    order = forms.CharField(label=_("Order number"), required=False)
    field_order = ["customer", "product", "kind", "order", "until"]

    def streams(self) -> list[QuerySet]:
        events = Event.objects.filter(self.equal(kind="kind"))
        if few := self.equal(person="customer", order="order"):
            return [events.filter(few)]
        return [events.filter(kind=kind) for kind in _KINDS]


class RatingSearch(SearchForm):
    words = forms.CharField(label=_("Review contains"), required=False, max_length=100)
    field_order = ["customer", "product", "words", "until"]

    def streams(self) -> list[QuerySet]:
        return [Rating.objects.filter(self.equal(person="customer"))]

    def unindexed(self) -> Q:
        return self.equal(product="product", review__icontains="words")


@section(Event)
class EventAdmin(Report):
    tabs = (
        Tab(_("Events"), "event_changelist", "view_event", 101, _DATA, _("Events, ratings and customers.")),
        Tab(_("Customers"), "customer", "view_event", 103, _DATA),
    )

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page("", self.events, "event_changelist", "view_event"),
            self.page("customer/", self.customer, "customer", "view_event"),
            self.page("customer/export/", self.export, "customer_export", "view_event"),
            self.page("customer/erase/", self.erase, "customer_erase", "delete_event"),
            self.page("customer/objection/", self.objection, "customer_objection", "delete_event", post=True),
        ]

    def events(self, request: HttpRequest) -> HttpResponse:
        form = EventSearch(request, request.GET)
        return self.render(request, "events.html", _("Events"), **_listing(request, form))

    def customer(self, request: HttpRequest) -> HttpResponse:
        form = EventSearch(request, request.GET)
        if not (form.is_valid() and (person := form.cleaned_data["customer"])):
            recent = recent_customers(request)
            return self.render(request, "customers.html", _("Customers"), form=form, recent=recent)
        counts = dict(Event.objects.filter(person=person).values_list("kind").annotate(count=Count("*")))
        ratings = browse([Rating.objects.filter(person=person)], None, Q())
        return self.render(
            request,
            "customer.html",
            customer_names(request, [person])[person],
            person=person,
            counts=[(label, counts.get(kind, 0)) for kind, label in _KINDS.items()],
            ratings=_rows(request, ratings) if may(request, "view_rating") else [],
            objects=objects_to_profiling(person),
            **_listing(request, form),
        )

    def export(self, request: HttpRequest) -> HttpResponse:
        require(request, "view_rating")
        held = privacy.export_person(_person(request))
        return download("customer.json", "application/json", json.dumps(held, indent=2, ensure_ascii=False))

    def erase(self, request: HttpRequest) -> HttpResponse:
        require(request, "view_event")
        person = _person(request)
        if request.method != "POST":
            name = customer_names(request, [person])[person]
            return self.render(request, "erase.html", _("Erase %s?") % name, person=person)
        rows = privacy.forget(person)
        self._log(request, DELETION, _("Erased a customer: %d records.") % rows)
        return self.redirect("customer")

    def objection(self, request: HttpRequest) -> HttpResponse:
        require(request, "view_event")
        person, objects = _person(request), request.POST.get("objects") == "yes"
        privacy.set_objection(person, objects)
        done = _("Stopped profiling a customer.") if objects else _("Resumed profiling a customer.")
        self._log(request, CHANGE, done)
        return HttpResponseRedirect(f"{self.url('customer')}?{urlencode({'customer': person})}")

    def _log(self, request: Any, action: int, message: Any) -> None:
        """The entry does not say whom it concerns, since it would outlast their erasure."""
        LogEntry.objects.create(
            user_id=request.user.pk,
            content_type=get_content_type_for_model(Event()),
            object_repr=str(message),
            action_flag=action,
            change_message=str(message),
        )
        self.message_user(request, message, messages.SUCCESS)


@section(Rating)
class RatingAdmin(Report):
    in_index = False
    tabs = (Tab(_("Ratings"), "rating_changelist", "view_rating", 102, _DATA),)

    def get_urls(self) -> list[URLPattern]:
        return [self.page("", self.ratings, "rating_changelist", "view_rating")]

    def ratings(self, request: HttpRequest) -> HttpResponse:
        form = RatingSearch(request, request.GET)
        return self.render(request, "ratings.html", _("Ratings"), **_listing(request, form))


def _person(request: HttpRequest) -> str:
    form = SearchForm(request, request.GET)
    if not (form.is_valid() and form.cleaned_data["customer"]):
        raise Http404
    return form.cleaned_data["customer"]


def _listing(request: HttpRequest, form: SearchForm) -> dict[str, Any]:
    page = form.page()
    return {
        "form": form,
        "page": page,
        "rows": _rows(request, page),
        "is_search": any(request.GET.values()),
        "top_rating": get_catalog().rating_scale[1],
    }


def _rows(request: HttpRequest, page: Page) -> list[dict[str, Any]]:
    titles = product_titles(row.product for row in page.rows)
    names = customer_names(request, {row.person for row in page.rows})
    return [
        {
            "row": row,
            "product": titles[row.product],
            "customer": names[row.person],
            "verb": _KINDS.get(getattr(row, "kind", -1)),
            "tone": _TONES.get(getattr(row, "kind", -1), ""),
        }
        for row in page.rows
    ]
