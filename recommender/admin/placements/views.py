from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin.algorithms import (
    compared_scores,
    describe_settings,
    serving_version,
    title_of,
    training_score,
    unmet_needs,
)
from recommender.admin.base import Section
from recommender.admin.permissions import may_edit
from recommender.admin.placements.forms import PlacementForm
from recommender.admin.placements.preview import preview_context
from recommender.admin.search import search_view
from recommender.core.algorithm_config import TRENDING
from recommender.core.config_cache import preferences
from recommender.engine.terms import Purpose
from recommender.models import ModelVersion, Placement, Preferences, Rule
from recommender.training.run_queue import fail_dead_runs


@dataclass(frozen=True)
class State:
    label: Any
    tone: str = "plain"
    detail: Any = ""

    @property
    def is_changing(self) -> bool:
        return self.tone == "info"


@dataclass(frozen=True)
class AlgorithmCard:
    name: str
    title: str
    good_for: str
    lacks: list[str]
    is_trained: bool
    score: float | None
    is_compared: bool  # if not, the score is from its own training
    settings: list[BoundField]


def list_context(request: HttpRequest, placements: list[Placement]) -> dict[str, Any]:
    fail_dead_runs()
    live = ModelVersion.objects.live()
    rule_counts = dict(Rule.objects.order_by().values_list("placement").annotate(Count("pk")))
    rows = []
    for placement in placements:
        rows.append(
            {
                "placement": placement,
                "algorithm": title_of(placement.algorithm),
                "state": _state(placement, live),
                "tag": tag_for(placement),
                "rule_count": rule_counts.get(placement.pk, 0),
            }
        )
    preferences = Preferences.load()
    return {
        "title": _("Placements"),
        "rows": rows,
        "is_changing": any(row["state"].is_changing for row in rows),
        "is_untrained": not live,
        "preferences": preferences,
        "may_switch_widgets": may_edit(request, preferences, "widgets_on"),
        "may_switch_tracking": may_edit(request, preferences, "tracking_on"),
    }


def page_context(form: PlacementForm, placement: Placement) -> dict[str, Any]:
    if form.is_bound:
        form.reopen()
    live = ModelVersion.objects.live()
    return {
        "title": str(placement),
        "placement": placement,
        "state": _state(placement, live),
        "tag": tag_for(placement),
        "tests": placement.experiments.unfinished(),
        "algorithms": _cards(form, placement, live),
    }


def readonly_value(placement: Placement, name: str) -> str | None:
    if name == "algorithm":
        return title_of(placement.algorithm)
    if name == "settings":
        return describe_settings(placement.config) or str(_("The defaults"))
    return None


def preview(section: Section, request: HttpRequest) -> HttpResponse:
    return section.render(request, "preview.html", _("Preview"), **preview_context(request))


def search(section: Section, request: HttpRequest) -> HttpResponse:
    return search_view(request)


def train_if_needed(section: Section, request: HttpRequest, placement: Placement) -> None:
    live = ModelVersion.objects.live()
    if placement.enabled and placement.is_learnt and placement.config.key not in live:
        schedule.start_training(dict.fromkeys([*[TRENDING] * (TRENDING.key not in live), placement.config]))
        started = _("Training “%s”.") % title_of(placement.algorithm)
        section.message_user(request, f"{started} {_meanwhile(placement, live)}")


def tag_for(placement: Placement) -> str:
    context = " product=product" if Purpose(placement.purpose).needs_products else ""
    if placement.slug == "cart":
        context = " products=cart_products"
    return f'{{% recommendations "{placement.slug}"{context} %}}'


def _state(placement: Placement, live: dict[str, ModelVersion]) -> State:
    if not (placement.enabled and preferences().widgets_on):
        return State(_("Off"))
    if not placement.is_learnt or placement.config.key in live:
        return State(_("Live"), "good")
    meanwhile = _meanwhile(placement, live)
    latest = (
        ModelVersion.objects.filter(config_key=placement.config.key).values_list("status", flat=True).first()
    )
    match latest:
        case ModelVersion.Status.WAITING | ModelVersion.Status.TRAINING:
            return State(_("Training"), "info", meanwhile)
        case ModelVersion.Status.FAILED:
            return State(_("Training failed"), "bad", meanwhile)
        case ModelVersion.Status.SKIPPED:
            return State(_("Too little data"), "warn", meanwhile)
    return State(_("Not trained"), "warn", meanwhile)


def _meanwhile(placement: Placement, live: dict[str, ModelVersion]) -> Any:
    if old := serving_version(placement, live):
        return _("“%s” serves meanwhile.") % title_of(old.algorithm)
    return _("The fallback serves meanwhile.")


def _cards(form: PlacementForm, placement: Placement, live: dict[str, ModelVersion]) -> list[AlgorithmCard]:
    lacks = unmet_needs(form.algorithms)
    versions = live | {placement.algorithm: live.get(placement.config.key)}
    scores = compared_scores(placement.purpose)
    return [
        AlgorithmCard(
            name,
            title_of(name),
            str(_(algorithm.good_for)),
            [] if versions.get(name) or name in scores else lacks[name],  # a model is the better evidence
            bool(versions.get(name)),
            scores.get(name, training_score(versions.get(name), placement.purpose)),
            name in scores,
            form.settings_of(name),
        )
        for name, algorithm in sorted(form.algorithms.items(), key=lambda pair: -scores.get(pair[0], -1))
    ]
