"""Where widgets appear, and what fills each."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin import preview
from recommender.admin.algorithms import (
    compared_scores,
    live_versions,
    serving_version,
    title_of,
    training_score,
    unmet_needs,
)
from recommender.admin.placement_forms import NewPlacementForm, PlacementForm
from recommender.admin.search import search_view
from recommender.admin.sections import Editor, Section, Tab, may, require, section
from recommender.engine.terms import Purpose
from recommender.live import preferences
from recommender.models import ModelVersion, Placement, Preferences
from recommender.models.placements import BUILT_IN_PLACEMENTS
from recommender.recipes import TRENDING

_VIEW = "view_placement"


@dataclass(frozen=True)
class State:
    label: Any
    tone: str = "plain"
    meanwhile: Any = ""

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


@section(Placement)
class PlacementAdmin(Editor):
    tabs = (
        Tab(
            _("Placements"),
            "placement_changelist",
            _VIEW,
            30,
            about=_("Where widgets go, and what fills them."),
        ),
        Tab(_("Preview"), "preview", _VIEW, 50, about=_("See what a customer would be shown, and why.")),
    )

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page("preview/", self.preview, "preview", _VIEW),
            path("search/", self.admin_site.admin_view(search_view), name="recommender_search"),
            *super().get_urls(),
        ]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """`migrate` would bring a built-in placement back."""
        return super().has_delete_permission(request, obj) and not (obj and obj.slug in BUILT_IN_PLACEMENTS)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        require(request, _VIEW)
        schedule.status()
        live = live_versions()
        placements = Placement.objects.annotate(rule_count=Count("rules")).order_by("pk")
        rows = [(one, title_of(one.algorithm), _state(one, live), tag_for(one)) for one in placements]
        return self.render(
            request,
            "placements.html",
            _("Placements"),
            rows=rows,
            is_changing=any(state.is_changing for _one, _title, state, _tag in rows),
            preferences=Preferences.load(),
            is_untrained=not live,
        )

    def edit(self, request: HttpRequest, instance: Placement | None, data: QueryDict | None) -> HttpResponse:
        if instance is None:
            return self._add(request, NewPlacementForm(data))
        live, title = live_versions(), instance.title or instance.slug
        state, form = _state(instance, live), PlacementForm(data, instance)
        if form.is_valid():
            self.log_saved(request, form.save(), form)
            train_if_needed(self, request, instance)
            return self.redirect("placement_changelist")
        if form.is_bound:
            form.reopen()
        return self.render(
            request,
            "placement.html",
            title,
            form=form,
            placement=instance,
            state=state,
            tag=tag_for(instance),
            tests=instance.experiments.unfinished(),
            cards=_cards(form, live),
            editable=may(request, "change_placement"),
            deletable=self.has_delete_permission(request, instance),
        )

    def _add(self, request: HttpRequest, form: NewPlacementForm) -> HttpResponse:
        if not form.is_valid():
            return self.render(request, "new_placement.html", _("New placement"), form=form)
        placement = form.save()
        self.log_saved(request, placement, form, is_new=True)
        train_if_needed(self, request, placement)
        return self.leave(request, self.url("placement_change", placement.pk))

    def preview(self, request: HttpRequest) -> HttpResponse:
        return self.render(request, "preview.html", _("Preview"), **preview.context(request))


def train_if_needed(page: Section, request: HttpRequest, placement: Placement) -> None:
    live = live_versions()
    if placement.enabled and placement.is_learnt and placement.recipe.key not in live:
        schedule.start_training(dict.fromkeys([*[TRENDING] * (TRENDING.key not in live), placement.recipe]))
        started = _("Training “%s”.") % title_of(placement.algorithm)
        page.message_user(request, f"{started} {_meanwhile(placement, live)}")


def tag_for(placement: Placement) -> str:
    context = " product=product" if Purpose(placement.purpose).needs_products else ""
    if placement.slug == "cart":
        context = " products=cart_products"
    return f'{{% recommendations "{placement.slug}"{context} %}}'


def _state(placement: Placement, live: dict[str, ModelVersion]) -> State:
    if not (placement.enabled and preferences().widgets_on):
        return State(_("Off"))
    if not placement.is_learnt or placement.recipe.key in live:
        return State(_("Live"), "good")
    meanwhile = _meanwhile(placement, live)
    latest = ModelVersion.objects.filter(recipe=placement.recipe.key).values_list("status", flat=True).first()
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


def _cards(form: PlacementForm, live: dict[str, ModelVersion]) -> list[AlgorithmCard]:
    placement, lacks = form.instance, unmet_needs(form.algorithms)
    versions = live | {placement.algorithm: live.get(placement.recipe.key)}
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
