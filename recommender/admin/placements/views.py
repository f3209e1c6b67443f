"""What `PlacementAdmin` needs once a page is asked for."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from recommender import schedule
from recommender.admin.algorithms import scores_of, title_of, unmet_needs
from recommender.admin.base import Section
from recommender.admin.permissions import may_edit
from recommender.admin.placements import page_preview
from recommender.admin.placements.forms import PlacementForm
from recommender.admin.placements.preview import preview_context
from recommender.admin.placements.states import PlacementStates, running_tests, what_serves_meanwhile
from recommender.admin.placements.templates import CountOverride, count_overrides
from recommender.admin.search import search_view
from recommender.core.algorithm_config import TRENDING, AlgorithmConfig
from recommender.engine.terms import Purpose
from recommender.models import Comparison, ModelVersion, Placement, Preferences, Rule
from recommender.training.run_queue import fail_dead_runs


@dataclass(frozen=True)
class AlgorithmCard:
    """An algorithm to choose: the placement's own with its settings, and any other with its defaults."""

    name: str
    title: str
    good_for: str
    lacks: list[str]
    is_trained: bool
    score: float | None
    has_own_settings: bool
    settings: list[BoundField]


def list_context(request: HttpRequest, placements: list[Placement]) -> dict[str, Any]:
    fail_dead_runs()
    states = PlacementStates()
    rule_counts = dict(Rule.objects.order_by().values_list("placement").annotate(Count("pk")))
    rows: list[dict[str, Any]] = []
    for placement in placements:
        rows.append(
            {
                "placement": placement,
                "state": states.of(placement),
                "tag": tag_for(placement),
                "rule_count": rule_counts.get(placement.pk, 0),
                "overrides": _overrides_of(placement),
            }
        )
    preferences = Preferences.load()
    return {
        "title": _("Placements"),
        "rows": rows,
        "is_changing": any(row["state"].is_training for row in rows),
        "is_untrained": not states.live,
        "preferences": preferences,
        "may_switch_widgets": may_edit(request, preferences, "widgets_on"),
        "may_switch_tracking": may_edit(request, preferences, "tracking_on"),
    }


def page_context(form: PlacementForm, placement: Placement) -> dict[str, Any]:
    if form.is_bound:
        form.reopen()
    states = PlacementStates()
    return {
        "title": str(placement),
        "placement": placement,
        "state": states.of(placement),
        "tag": tag_for(placement),
        "overrides": _overrides_of(placement),
        "tests": placement.experiments.unfinished(),
        "algorithms": _algorithm_cards(form, placement, states.live),
    }


def readonly_value(placement: Placement, name: str) -> str | None:
    if name == "algorithm":
        return placement.config.title
    if name == "settings":
        return placement.config.settings_text or _("The defaults")
    return None


def preview(section: Section, request: HttpRequest) -> HttpResponse:
    """Shows a whole page or, once a placement or an algorithm is named, compares two algorithms."""
    placements = {placement.slug: placement for placement in Placement.objects.all()}
    is_comparing = not {"placement", "left", "right"}.isdisjoint(request.GET)
    context = {}
    if placements:
        context_of = preview_context if is_comparing else page_preview.page_context
        context = context_of(request, placements)
    return section.render(request, "preview.html", _("Preview"), is_comparing=is_comparing, **context)


def search(section: Section, request: HttpRequest) -> HttpResponse:
    return search_view(request)


def train_if_needed(section: Section, request: HttpRequest, placement: Placement) -> None:
    """Starts training a placement's config if that has no model, and the fallback's with it."""
    live = ModelVersion.objects.live()
    if not (placement.enabled and placement.is_learnt) or placement.config.key in live:
        return
    schedule.start_training([config for config in (TRENDING, placement.config) if config.key not in live])
    started = _("Training “%s”.") % placement.config.title
    section.message_user(request, f"{started} {what_serves_meanwhile(placement, live)}")


def warn_of_overruled_edits(
    section: Section, request: HttpRequest, placement: Placement, earlier: Placement
) -> None:
    """Tells the owner of a saved change that shoppers do not get, or not everywhere."""
    test = running_tests().get(placement.pk)
    if test and placement.config != earlier.config:
        message = _("Shoppers in the A/B test “%s” get this algorithm only once the test has ended.") % test
        section.message_user(request, message, messages.WARNING)
    templates = [override.template for override in _overrides_of(placement)]
    if templates and placement.count != earlier.count:
        message = _("These templates keep their own number of products: %s.") % ", ".join(templates)
        section.message_user(request, message, messages.WARNING)


def tag_for(placement: Placement) -> str:
    """Returns the template tag that shows a placement, or the call that uses the listing."""
    if placement.is_listing:
        return "rank(products, request=request)"
    options = ""
    if placement.slug == "cart":
        options = " products=cart_products"
    elif Purpose(placement.purpose).needs_products:
        options = " product=product"
    return f'{{% recommendations "{placement.slug}"{options} %}}'


def _overrides_of(placement: Placement) -> list[CountOverride]:
    return [override for override in count_overrides() if override.slug == placement.slug]


def _algorithm_cards(
    form: PlacementForm, placement: Placement, live: dict[str, ModelVersion]
) -> list[AlgorithmCard]:
    """Returns the cards with the best score first."""
    scores = scores_of(Comparison.latest(), placement.purpose)
    lacks = unmet_needs(form.algorithms)
    cards = []
    for name, algorithm in form.algorithms.items():
        config = placement.config if name == placement.algorithm else AlgorithmConfig(name)
        # A model is better evidence of the shop's data than our samples are.
        has_been_fitted = config.key in live or config.key in scores
        cards.append(
            AlgorithmCard(
                name=name,
                title=title_of(name),
                good_for=_(algorithm.good_for),
                lacks=[] if has_been_fitted else lacks[name],
                is_trained=config.key in live,
                score=scores.get(config.key),
                has_own_settings=bool(config.settings),
                settings=form.settings_of(name),
            )
        )
    return sorted(cards, key=lambda card: (card.score is None, -(card.score or 0)))
