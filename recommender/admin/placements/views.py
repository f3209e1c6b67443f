from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin.algorithms import (
    compared_scores,
    serving_version,
    title_of,
    training_score,
    unmet_needs,
)
from recommender.admin.base import Editor, Section
from recommender.admin.permissions import may
from recommender.admin.placements.forms import NewPlacementForm, PlacementForm
from recommender.admin.placements.preview import preview_context
from recommender.admin.search import search_view
from recommender.core.algorithm_config import TRENDING
from recommender.core.config_cache import preferences
from recommender.engine.terms import Purpose
from recommender.models import ModelVersion, Placement, Preferences
from recommender.training.run_queue import fail_dead_runs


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


def changelist(section: Section, request: HttpRequest) -> HttpResponse:
    fail_dead_runs()
    live = ModelVersion.objects.live()
    placements = Placement.objects.annotate(rule_count=Count("rules")).order_by("pk")
    rows = [(one, title_of(one.algorithm), _state(one, live), tag_for(one)) for one in placements]
    return section.render(
        request,
        "placements.html",
        _("Placements"),
        rows=rows,
        is_changing=any(state.is_changing for _one, _title, state, _tag in rows),
        preferences=Preferences.load(),
        is_untrained=not live,
    )


def edit(
    section: Editor, request: HttpRequest, instance: Placement | None, data: QueryDict | None
) -> HttpResponse:
    if instance is None:
        return _add(section, request, NewPlacementForm(data))
    live, title = ModelVersion.objects.live(), instance.title or instance.slug
    state, form = _state(instance, live), PlacementForm(data, instance)
    if form.is_valid():
        section.log_saved(request, form.save(), form)
        train_if_needed(section, request, instance)
        return section.redirect("placement_changelist")
    if form.is_bound:
        form.reopen()
    return section.render(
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
        deletable=section.has_delete_permission(request, instance),
    )


def _add(section: Editor, request: HttpRequest, form: NewPlacementForm) -> HttpResponse:
    if not form.is_valid():
        return section.render(request, "new_placement.html", _("New placement"), form=form)
    placement = form.save()
    section.log_saved(request, placement, form, is_new=True)
    train_if_needed(section, request, placement)
    return section.leave(request, section.url("placement_change", placement.pk))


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


def _cards(form: PlacementForm, live: dict[str, ModelVersion]) -> list[AlgorithmCard]:
    placement, lacks = form.instance, unmet_needs(form.algorithms)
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
