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
from recommender.admin.algorithms import PURPOSE_NAMES, scores_of, serving_version
from recommender.admin.base import Section
from recommender.core.algorithm_config import algorithm_paths
from recommender.models import Comparison, ModelVersion, Placement, Preferences, Run
from recommender.training.plans import configs_of
from recommender.training.run_queue import fail_dead_runs
from recommender.training.versions import make_live

Status = ModelVersion.Status

_RUNS_ON_A_PAGE = 15


@dataclass(frozen=True)
class LiveModel:
    """A config's live model, as a row of the table."""

    version: ModelVersion
    others: list[ModelVersion]  # of the same config, whose files are kept; newest first
    placements: list[Placement]
    scores: list[tuple[Any, float]]  # by the name of a purpose

    @property
    def offers(self) -> list[tuple[Any, ModelVersion]]:
        """The buttons: to a newer model that is not live, and back to the one before."""
        offers = []
        newer = [other for other in self.others if other.pk > self.version.pk]
        if newer:
            offers.append((_("Use run %s") % newer[0].run_id, newer[0]))
        older = [other for other in self.others if other.status == Status.PUBLISHED]
        if older:
            offers.append((_("Roll back to run %s") % older[0].run_id, older[0]))
        return offers


def runs(section: Section, request: HttpRequest) -> HttpResponse:
    return section.render(
        request,
        "runs.html",
        _("Training"),
        schedule=schedule.status(),
        preferences=Preferences.load(),
        unfinished=list(Run.objects.filter(finished=None).order_by("pk")),
        live_models=_live_models(),
        runs=Paginator(Run.objects.all(), _RUNS_ON_A_PAGE).get_page(request.GET.get("page")),
    )


def run(section: Section, request: HttpRequest, object_id: int) -> HttpResponse:
    fail_dead_runs()
    run = get_object_or_404(Run, pk=object_id)
    versions = run.versions.order_by("pk")
    live = list(ModelVersion.objects.live().values())
    return section.render(request, "run.html", str(run), run=run, versions=versions, live=live)


def start(section: Section, request: HttpRequest) -> HttpResponse:
    """Starts training all that the placements need, or one algorithm."""
    algorithm = request.POST.get("algorithm")
    if algorithm and algorithm not in algorithm_paths():
        return HttpResponseBadRequest()
    run = schedule.start_training(configs_of(algorithm) if algorithm else None)
    section.log_addition(request, run, str(_("Started training.")))
    section.message_user(request, _("Training has started. You can leave this page."), messages.SUCCESS)
    back = request.POST.get("next", "")
    if url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        return HttpResponseRedirect(back)
    return section.redirect("run_changelist")


def use(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    """Makes a kept model the live one."""
    version = get_object_or_404(ModelVersion, pk=pk)
    if not ModelVersion.objects.usable().filter(pk=pk).exists():
        section.message_user(request, _("That model is no longer kept."), messages.ERROR)
        return section.redirect("run_changelist")

    is_rollback = ModelVersion.objects.published().filter(config_key=version.config_key, pk__gt=pk).exists()
    make_live(version)
    names = {"title": version.config, "number": version.run_id}
    section.log_done(request, version.run, _("“%(title)s” from run %(number)s is live.") % names)
    if is_rollback:
        message = _(
            "It learns only from what happens from now on. The next training replaces it and reads all "
            "history, so remove any bad data before then."
        )
        section.message_user(request, message)
    return section.redirect("run_changelist")


def _live_models() -> list[LiveModel]:
    """Returns the rows, with those that serve the most placements first."""
    live = ModelVersion.objects.live()
    others = defaultdict(list)
    for version in ModelVersion.objects.usable().exclude(pk__in=[version.pk for version in live.values()]):
        others[version.config_key].append(version)
    served = defaultdict(list)
    for placement in Placement.objects.filter(enabled=True):
        served[serving_version(placement, live)].append(placement)
    comparison = Comparison.latest()
    scores = defaultdict(list)
    for purpose, name in PURPOSE_NAMES.items():
        for key, score in scores_of(comparison, purpose).items():
            scores[key].append((name, score))

    rows = [LiveModel(version, others[key], served[version], scores[key]) for key, version in live.items()]
    return sorted(rows, key=lambda row: (-len(row.placements), row.version.config.title))
