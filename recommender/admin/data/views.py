"""The pages of events and of ratings, and a customer's page with its export, erasure and objection."""

import json
from typing import Any

from django.contrib import messages
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from recommender import privacy
from recommender.admin.base import Section
from recommender.admin.data.forms import KIND_LABELS, EventSearchForm, RatingSearchForm, SearchForm
from recommender.admin.data.pagination import Page, read_page
from recommender.admin.data.records import hidden_keys, other_records
from recommender.admin.downloads import attachment
from recommender.admin.permissions import may, require
from recommender.admin.search import customer_names, find_by_address, product_titles, recent_customers
from recommender.catalog import get_catalog
from recommender.engine.terms import Kind
from recommender.identity.addresses import is_address
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.people import Subject, person_for_access
from recommender.models import Event, Rating
from recommender.models.base import KEY_LENGTH

_BADGE_CLASSES = {Kind.CART.value: "rec-info", Kind.PURCHASE.value: "rec-good"}


def events(section: Section, request: HttpRequest) -> HttpResponse:
    form = EventSearchForm(request, request.GET)
    return section.render(request, "events.html", _("Events"), **_search_context(request, form))


def ratings(section: Section, request: HttpRequest) -> HttpResponse:
    form = RatingSearchForm(request, request.GET)
    return section.render(request, "ratings.html", _("Ratings"), **_search_context(request, form))


def customer(section: Section, request: HttpRequest) -> HttpResponse:
    """Shows one customer's history and their other records or, until one is chosen, the search."""
    form = EventSearchForm(request, _customer_query(request))
    person = form.cleaned_data["customer"] if form.is_valid() else ""
    if not person:
        recent = recent_customers(request)
        return section.render(request, "customers.html", _("Customers"), form=form, recent=recent)

    counts = dict(Event.objects.filter(person=person).values_list("kind").annotate(count=Count("*")))
    rating_rows = []
    if may(request, "view_rating"):
        rating_rows = _table_rows(request, read_page([Rating.objects.filter(person=person)], None, Q()))
    return section.render(
        request,
        "customer.html",
        customer_names(request, [person])[person],
        person=person,
        counts=[(label, counts.get(kind, 0)) for kind, label in KIND_LABELS.items()],
        ratings=rating_rows,
        objects=objects_to_profiling(person),
        others=other_records(request, person),
        **_search_context(request, form),
    )


def _customer_query(request: HttpRequest) -> Any:
    """Returns the query. An address that several records have opens its own page, which lists them all."""
    query = request.GET.copy()
    typed = query.get("customer_search", "").replace("\0", "").strip()[:KEY_LENGTH]
    if is_address(typed) and len(find_by_address(request, typed)) > 1:
        del query["customer_search"]
        query["customer"] = typed.lower()
    return query


def export(section: Section, request: HttpRequest) -> HttpResponse:
    require(request, "view_rating")
    subject = Subject.of(_chosen_customer(request))
    if hidden_keys(request, subject, list(person_for_access(subject).keys - {subject.key})):
        raise PermissionDenied("This export holds an account's data, so it needs permission to view users.")
    content = json.dumps(privacy.export_person(subject.key), indent=2, ensure_ascii=False)
    return attachment("customer.json", "application/json", content)


def erase(section: Section, request: HttpRequest) -> HttpResponse:
    """Asks first, and then erases the customer with those of their possible records that were ticked."""
    require(request, "view_event")
    person = _chosen_customer(request)
    others = other_records(request, person)
    if request.method != "POST":
        name = customer_names(request, [person])[person]
        return section.render(request, "erase.html", _("Erase %s?") % name, person=person, others=others)

    ticked = [record.key for record in others.possible if record.key in request.POST.getlist("also")]
    row_count = sum(privacy.forget(key) for key in [person, *ticked])
    _log_and_tell(section, request, DELETION, _("Erased a customer: %d records.") % row_count)
    kept_count = len(others.possible) - len(ticked)
    if kept_count:
        message = ngettext(
            "Kept %d record with the same address, as it may be someone else’s.",
            "Kept %d records with the same address, as they may be someone else’s.",
            kept_count,
        )
        section.message_user(request, message % kept_count, messages.WARNING)
    return section.redirect("customer")


def objection(section: Section, request: HttpRequest) -> HttpResponse:
    """Asks first, and then stops profiling the customer. Resuming loses nothing, so it needs no question."""
    require(request, "view_event")
    person = _chosen_customer(request)
    if request.method != "POST":
        name = customer_names(request, [person])[person]
        return section.render(request, "objection.html", _("Stop profiling %s?") % name, person=person)

    objects = request.POST.get("objects") == "yes"
    privacy.set_objection(person, objects)
    message = _("Stopped profiling a customer.") if objects else _("Resumed profiling a customer.")
    _log_and_tell(section, request, CHANGE, message)
    return HttpResponseRedirect(f"{section.url('customer')}?{urlencode({'customer': person})}")


def _log_and_tell(section: Section, request: Any, action: int, message: Any) -> None:
    """Shows a message and logs it. The entry names nobody, since it would outlast their erasure."""
    LogEntry.objects.create(
        user_id=request.user.pk,
        content_type=get_content_type_for_model(Event()),
        object_repr=str(message),
        action_flag=action,
        change_message=str(message),
    )
    section.message_user(request, message, messages.SUCCESS)


def _chosen_customer(request: HttpRequest) -> str:
    form = SearchForm(request, request.GET)
    if not (form.is_valid() and form.cleaned_data["customer"]):
        raise Http404
    return form.cleaned_data["customer"]


def _search_context(request: HttpRequest, form: SearchForm) -> dict[str, Any]:
    page = form.page()
    return {
        "form": form,
        "page": page,
        "rows": _table_rows(request, page),
        "is_search": any(request.GET.values()),
        "top_rating": get_catalog().rating_scale[1],
    }


def _table_rows(request: HttpRequest, page: Page) -> list[dict[str, Any]]:
    """Returns each event or rating of a page with the names that its table row shows."""
    titles = product_titles(row.product for row in page.rows)
    names = customer_names(request, {row.person for row in page.rows})
    table_rows = []
    for row in page.rows:
        kind = getattr(row, "kind", Kind.RATING.value)
        table_rows.append(
            {
                "row": row,
                "product": titles[row.product],
                "customer": names[row.person],
                "verb": KIND_LABELS.get(kind),
                "tone": _BADGE_CLASSES.get(kind, ""),
            }
        )
    return table_rows
