"""Runs, the models that they made, and the way back to an earlier one."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin.algorithms import PURPOSE_NAMES, serving_version, title_of
from recommender.admin.base import Section
from recommender.core.algorithm_config import algorithm_paths
from recommender.models import ModelVersion, Placement, Preferences, Run
from recommender.training.plans import configs_of
from recommender.training.run_queue import fail_dead_runs
from recommender.training.versions import make_live

Status = ModelVersion.Status

_RUNS_ON_A_PAGE = 15


@dataclass(frozen=True)
class Shown:
    """A model, as a row of a table."""

    version: ModelVersion

    @property
    def title(self) -> str:
        return title_of(self.version.algorithm)

    @property
    def scores(self) -> list[tuple[Any, float]]:
        marks = self.version.notes.get("validation", {})
        return [(name, marks[purpose]["ndcg"]) for purpose, name in PURPOSE_NAMES.items() if purpose in marks]


@dataclass(frozen=True)
class Lineage:
    """A config's live model, and the others whose files are kept."""

    live: Shown
    others: list[ModelVersion]  # newest first
    placements: list[Placement]

    @property
    def offers(self) -> list[tuple[Any, ModelVersion]]:
        """The buttons: to a newer model that is not live, and back to the one before."""
        newer = [one for one in self.others if one.pk > self.live.version.pk]
        older = [one for one in self.others if one.status == Status.PUBLISHED]
        return [
            *((_("Use run %s") % one.run_id, one) for one in newer[:1]),
            *((_("Roll back to run %s") % one.run_id, one) for one in older[:1]),
        ]


def runs(section: Section, request: HttpRequest) -> HttpResponse:
    return section.render(
        request,
        "runs.html",
        _("Training"),
        schedule=schedule.status(),
        preferences=Preferences.load(),
        going=list(Run.objects.filter(finished=None).order_by("pk")),
        lineages=_lineages(),
        runs=Paginator(Run.objects.all(), _RUNS_ON_A_PAGE).get_page(request.GET.get("page")),
    )


def run(section: Section, request: HttpRequest, object_id: int) -> HttpResponse:
    fail_dead_runs()
    run = get_object_or_404(Run, pk=object_id)
    models = [Shown(version) for version in run.versions.order_by("pk")]
    return section.render(
        request, "run.html", str(run), run=run, models=models, live=list(ModelVersion.objects.live().values())
    )


def start(section: Section, request: HttpRequest) -> HttpResponse:
    """All that the placements need, or one algorithm."""
    algorithm = request.POST.get("algorithm")
    if algorithm and algorithm not in algorithm_paths():
        return HttpResponseBadRequest()
    run = schedule.start_training(configs_of(algorithm) if algorithm else None)
    section.log_addition(request, run, str(_("Started training.")))
    section.message_user(request, _("Training has started. You can leave this page."), messages.SUCCESS)
    if url_has_allowed_host_and_scheme(back := request.POST.get("next", ""), allowed_hosts=None):
        return HttpResponseRedirect(back)
    return section.redirect("run_changelist")


def use(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if version.manifest:
        make_live(version)
        names = {"title": title_of(version.algorithm), "number": version.run_id}
        section.log_done(request, version.run, _("“%(title)s” from run %(number)s is live.") % names)
    else:
        section.message_user(request, _("That model is no longer kept."), messages.ERROR)
    return section.redirect("run_changelist")


def _lineages() -> list[Lineage]:
    """Those that serve a placement come first."""
    live, kept, served = ModelVersion.objects.live(), defaultdict(list), defaultdict(list)
    for version in ModelVersion.objects.usable().exclude(pk__in=[one.pk for one in live.values()]):
        kept[version.config_key].append(version)
    for placement in Placement.objects.filter(enabled=True):
        served[serving_version(placement, live)].append(placement)
    lineages = [Lineage(Shown(version), kept[key], served[version]) for key, version in live.items()]
    return sorted(lineages, key=lambda lineage: (-len(lineage.placements), lineage.live.title))
