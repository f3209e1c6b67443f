"""The widgets of one page, as a shopper gets them. They come from the serving code, which records nothing."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest
from django.urls import get_script_prefix
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import title_of
from recommender.admin.placements import explanations
from recommender.admin.placements.previewing import PreviewedList, ShopperForm
from recommender.admin.placements.shop_page import ShopPage, UnreadablePageError, read_page
from recommender.catalog import get_catalog
from recommender.core.config_cache import preferences
from recommender.core.products import by_key
from recommender.engine.terms import Purpose
from recommender.experiments.assignment import Assignment
from recommender.experiments.running import ActiveExperiment, active_experiment
from recommender.models import Enrolment, Fallback, Placement
from recommender.serving import arms
from recommender.serving.cards import CardList
from recommender.serving.errors import InvalidRequestError
from recommender.serving.pipeline import make_page
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.widgets.html import list_request


class PageForm(ShopperForm):
    address = forms.CharField(
        label=_("Address of the page"),
        required=False,
        max_length=2000,
        help_text=_("Leave it empty for the home page, or for the page of the product that you pick."),
    )
    widgets = forms.MultipleChoiceField(
        label=_("Add widgets by hand"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_(
            "The page is read as a signed-out visitor with an empty cart. Tick what others also get."
        ),
    )
    arm = forms.ChoiceField(label=_("Arm of the A/B test"), required=False)

    def __init__(self, request: HttpRequest, placements: dict[str, Placement]) -> None:
        data = request.GET.copy()
        arm_choices = _arm_choices(placements)
        if data.get("arm") not in arm_choices:  # its test may have ended since
            data["arm"] = ""
        super().__init__(request, data)
        self.offer("widgets", {slug: str(one) for slug, one in placements.items() if not one.is_listing})
        self.offer("arm", {"": str(_("The customer’s own"))} | arm_choices)
        self.has_arms = bool(arm_choices)


def page_context(request: HttpRequest, placements: dict[str, Placement]) -> dict[str, Any]:
    form = PageForm(request, placements)
    if not form.is_valid():
        return {"form": form}
    chosen = form.cleaned_data
    notes: list[str] = []
    try:
        page = _chosen_page(request, chosen)
    except UnreadablePageError as error:
        page = ShopPage()
        notes.append(str(error))

    shopper = form.shopper(page.product)
    requests = []
    for options in page.widgets:
        try:
            requests.append(list_request(options, shopper, page.shown))
        except InvalidRequestError as error:
            notes.append(str(error))
    added = chosen["widgets"]
    if not requests and not added and not chosen["address"]:
        added = ["similar", "bought-together"] if chosen["products"] else ["for-you"]
        cause = " ".join(notes) or _("That page has no widgets.")
        notes = [f"{cause} {_('These widgets stand in. Type another page’s address.')}"]
    context = chosen["products"] or ([page.product] if page.product else [])
    requests += _added_requests([slug for slug in added if slug in placements], requests, shopper, context)

    lists = _previewed_lists(requests, page.shown, chosen)
    return {
        "form": form,
        "shop_page": page,
        "sides": lists,
        "notes": notes + _notes_on(page, shopper, chosen),
    }


def _chosen_page(request: HttpRequest, chosen: dict[str, Any]) -> ShopPage:
    if chosen["address"]:
        return read_page(request, chosen["address"])
    if chosen["widgets"]:
        return ShopPage()
    for product in by_key(chosen["products"][:1]).values():
        address = get_catalog().describe(product).url
        return read_page(request, address) if address else ShopPage()
    return read_page(request, get_script_prefix())


def _added_requests(
    slugs: list[str], present: list[ListRequest], shopper: Shopper, context: list[str]
) -> list[ListRequest]:
    """Returns a request for each placement that is not on the page already."""
    on_page = {request.placement.slug for request in present}
    requests = []
    for slug in slugs:
        if slug not in on_page:
            request = ListRequest.of(slug, shopper)
            if Purpose(request.placement.purpose).needs_products:
                request = replace(request, context=tuple(context))
            requests.append(request)
    return requests


def _notes_on(page: ShopPage, shopper: Shopper, chosen: dict[str, Any]) -> list[str]:
    notes = []
    if page.has_inline_widgets:
        notes.append(_("This page also has widgets that the server renders. Add them by hand to see them."))
    lists_products = any(options["exclude"] for options in page.widgets) or page.shown
    if lists_products and (chosen.get("customer") or chosen["viewed"] or chosen["bought"]):
        notes.append(
            _(
                "The widgets leave out what this page lists for a new visitor. "
                "If it lists other products for this shopper, their widgets differ too."
            )
        )
    if not preferences().tracking_on:
        notes.append(_("Tracking is switched off, so no list is personal and no A/B test applies."))
    elif chosen.get("customer") and not shopper.person:
        notes.append(_("This customer objects to profiling, so their lists are not personal."))
    return [str(note) for note in notes]


def _previewed_lists(
    requests: list[ListRequest], shown: set[str], chosen: dict[str, Any]
) -> list[PreviewedList]:
    assignments = _assignments([request for request in requests if request.is_enabled], chosen)
    made = make_page(requests, assignments, shown)
    previewed = []
    for request in requests:
        described = _described(made[request], assignments.get(request))
        if chosen["why"] and not described.is_withheld:
            described.answer = explanations.why(chosen["why"], described.made, list(made.values()), shown)
        previewed.append(described)
    return previewed


def _described(card_list: CardList, assignment: Assignment | None) -> PreviewedList:
    request = card_list.request
    previewed = PreviewedList(card_list, str(request.placement))
    if not request.is_enabled:
        return replace(previewed, notes=[explanations.switch_note(request.placement)], is_withheld=True)
    if assignment is not None:
        previewed.notes.append(explanations.arm_note(assignment))
        if not arms.requests_in_arm(request, assignment):
            return replace(previewed, is_withheld=True)
    if request.count != request.placement.count:
        previewed.notes.append(_("The template sets the number of products to %d.") % request.count)
    if card_list.fallback not in (Fallback.NONE, Fallback.SHORT):
        previewed.notes.append(_("Other products stand in: %s.") % Fallback(card_list.fallback).label)
    if card_list.algorithm not in ("", arms.INTERLEAVED):
        previewed.badge = title_of(card_list.algorithm)
    return previewed


def _assignments(requests: list[ListRequest], chosen: dict[str, Any]) -> dict[ListRequest, Assignment]:
    """Returns the arm that was picked, or else the customer's own. A new visitor may draw any arm."""
    assignments = arms.assignments_for(requests)
    for request in requests:
        active = active_experiment(request.placement.slug)
        if active is None or not preferences().tracking_on:
            continue
        picked = [number for number, arm in enumerate(active.arms) if str(arm.pk) == chosen["arm"]]
        if picked:
            assignments[request] = _in_arm(active, picked[0])
        elif not chosen.get("customer"):
            with_widget = [number for number, arm in enumerate(active.arms) if arm.has_widget]
            assignments[request] = _in_arm(active, with_widget[0] if with_widget else 0)
    return assignments


def _in_arm(active: ActiveExperiment, number: int) -> Assignment:
    return Assignment(active, Enrolment(experiment_id=active.experiment.pk, arm=number))


def _arm_choices(placements: dict[str, Placement]) -> dict[str, str]:
    choices = {}
    for slug in placements:
        active = active_experiment(slug)
        if active is not None and not active.experiment.is_interleaved:
            for arm in active.arms:
                choices[str(arm.pk)] = f"{active.experiment}: {arm}"
    return choices
