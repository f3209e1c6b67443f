import json
from typing import Any

from django.contrib import messages
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from recommender import privacy
from recommender.admin.base import Section
from recommender.admin.data.browsing import Page, browse
from recommender.admin.data.forms import KINDS, EventSearch, RatingSearch, SearchForm
from recommender.admin.downloads import attachment
from recommender.admin.permissions import may, require
from recommender.admin.search import customer_names, product_titles, recent_customers
from recommender.catalog import get_catalog
from recommender.engine.terms import Kind
from recommender.identity.opt_outs import objects_to_profiling
from recommender.models import Event, Rating

_TONES = {Kind.CART.value: "rec-info", Kind.PURCHASE.value: "rec-good"}


def events(section: Section, request: HttpRequest) -> HttpResponse:
    form = EventSearch(request, request.GET)
    return section.render(request, "events.html", _("Events"), **_results(request, form))


def customer(section: Section, request: HttpRequest) -> HttpResponse:
    form = EventSearch(request, request.GET)
    if not (form.is_valid() and (person := form.cleaned_data["customer"])):
        recent = recent_customers(request)
        return section.render(request, "customers.html", _("Customers"), form=form, recent=recent)
    counts = dict(Event.objects.filter(person=person).values_list("kind").annotate(count=Count("*")))
    ratings = browse([Rating.objects.filter(person=person)], None, Q())
    return section.render(
        request,
        "customer.html",
        customer_names(request, [person])[person],
        person=person,
        counts=[(label, counts.get(kind, 0)) for kind, label in KINDS.items()],
        ratings=_rows(request, ratings) if may(request, "view_rating") else [],
        objects=objects_to_profiling(person),
        **_results(request, form),
    )


def export(section: Section, request: HttpRequest) -> HttpResponse:
    require(request, "view_rating")
    held = privacy.export_person(_person(request))
    return attachment("customer.json", "application/json", json.dumps(held, indent=2, ensure_ascii=False))


def erase(section: Section, request: HttpRequest) -> HttpResponse:
    require(request, "view_event")
    person = _person(request)
    if request.method != "POST":
        name = customer_names(request, [person])[person]
        return section.render(request, "erase.html", _("Erase %s?") % name, person=person)
    rows = privacy.forget(person)
    _log(section, request, DELETION, _("Erased a customer: %d records.") % rows)
    return section.redirect("customer")


def objection(section: Section, request: HttpRequest) -> HttpResponse:
    require(request, "view_event")
    person, objects = _person(request), request.POST.get("objects") == "yes"
    privacy.set_objection(person, objects)
    done = _("Stopped profiling a customer.") if objects else _("Resumed profiling a customer.")
    _log(section, request, CHANGE, done)
    return HttpResponseRedirect(f"{section.url('customer')}?{urlencode({'customer': person})}")


def _log(section: Section, request: Any, action: int, message: Any) -> None:
    """The entry does not say whom it concerns, since it would outlast their erasure."""
    LogEntry.objects.create(
        user_id=request.user.pk,
        content_type=get_content_type_for_model(Event()),
        object_repr=str(message),
        action_flag=action,
        change_message=str(message),
    )
    section.message_user(request, message, messages.SUCCESS)


def ratings(section: Section, request: HttpRequest) -> HttpResponse:
    form = RatingSearch(request, request.GET)
    return section.render(request, "ratings.html", _("Ratings"), **_results(request, form))


def _person(request: HttpRequest) -> str:
    form = SearchForm(request, request.GET)
    if not (form.is_valid() and form.cleaned_data["customer"]):
        raise Http404
    return form.cleaned_data["customer"]


def _results(request: HttpRequest, form: SearchForm) -> dict[str, Any]:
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
            "verb": KINDS.get(getattr(row, "kind", -1)),
            "tone": _TONES.get(getattr(row, "kind", -1), ""),
        }
        for row in page.rows
    ]
