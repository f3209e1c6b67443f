from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.translation import gettext as _

from recommender import schedule
from recommender.admin.algorithms import PURPOSE_NAMES, algorithms_for, usual_count
from recommender.admin.base import Section
from recommender.admin.comparison import findings
from recommender.admin.permissions import may_edit
from recommender.admin.placements.states import running_tests
from recommender.admin.placements.views import train_if_needed
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.models import Comparison, Placement, Run
from recommender.training.run_queue import fail_dead_runs


def comparison(section: Section, request: HttpRequest) -> HttpResponse:
    fail_dead_runs()
    latest = Comparison.latest()
    return section.render(
        request,
        "comparison.html",
        _("Comparison"),
        comparison=latest,
        run=Run.objects.filter(kind=Run.Kind.COMPARISON).first(),
        **findings.of_models(latest),
        **(_leaderboard_context(request, latest) if latest else {}),
    )


def start(section: Section, request: HttpRequest) -> HttpResponse:
    section.log_addition(request, schedule.start_comparison(), str(_("Started a comparison.")))
    section.message_user(request, _("The comparison has started. You can leave this page."), messages.SUCCESS)
    return section.redirect("comparison_changelist")


def use(section: Section, request: HttpRequest) -> HttpResponse:
    """Gives a config of the leaderboard to every placement of its purpose that can take it now."""
    purpose = request.POST.get("purpose", "")
    key = request.POST.get("algorithm", "")
    latest = Comparison.latest()
    compared = latest.configs() if latest else {}
    config = compared.get(key, AlgorithmConfig(key))
    if purpose not in PURPOSE_NAMES or config.algorithm not in algorithms_for(purpose):
        return HttpResponseBadRequest()

    for placement in Placement.objects.filter(purpose=purpose):
        if placement.config == config:
            continue
        refusal = _refusal(request, placement)
        if refusal:
            section.message_user(request, refusal, messages.WARNING)
            continue
        placement.algorithm = config.algorithm
        placement.settings = dict(config.settings)
        placement.save()
        message = _("“%(placement)s” now uses “%(algorithm)s”.")
        if not placement.enabled:
            message = _("“%(placement)s” will use “%(algorithm)s” once it is switched on.")
        section.log_done(request, placement, message % {"placement": placement, "algorithm": config})
        train_if_needed(section, request, placement)
    return section.redirect("placement_changelist")


def _refusal(request: HttpRequest, placement: Placement) -> str:
    """Returns why "Use this one" leaves a placement as it is, if it does."""
    if not may_edit(request, placement, "algorithm", "settings"):
        return _("You may not change “%s”.") % placement
    test = running_tests().get(placement.pk)
    if test:
        message = _("“%(placement)s” stays as it is while the A/B test “%(test)s” decides what it shows.")
        return message % {"placement": placement, "test": test}
    return ""


def _leaderboard_context(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    entries = comparison.result["algorithms"].values()
    purposes = {}
    for purpose, name in PURPOSE_NAMES.items():
        if any(entry["lists"].get(purpose) for entry in entries):
            purposes[purpose] = name
    purpose = request.GET.get("purpose", "")
    if purpose not in purposes:
        purpose = next(iter(purposes), "")
    counts = {str(count): count for count in comparison.counts}
    count = counts.get(request.GET.get("count", ""), usual_count(comparison))

    placements = list(Placement.objects.filter(purpose=purpose))
    refusals = {placement: _refusal(request, placement) for placement in placements}
    changeable = [placement for placement in placements if not refusals[placement]]
    configs = comparison.configs()
    rows = comparison.leaderboard(purpose, count)
    for row in rows:
        config = configs[row["name"]]
        row["title"] = str(config)
        row["is_used"] = any(placement.config == config for placement in placements)
        row["can_be_used"] = any(placement.config != config for placement in changeable)
    _add_margins(rows)
    return {
        "purposes": purposes,
        "purpose": purpose,
        "count": count,
        "placements": changeable,
        "refusals": [refusal for refusal in refusals.values() if refusal],
        "rows": rows,
        "unmeasured": [entry for entry in entries if entry["error"]],
        **findings.of_comparison(comparison, rows),
    }


def _add_margins(rows: list[dict[str, Any]]) -> None:
    """Gives each row its bar, in percent of the widest, and says whether its interval meets the best's."""
    widest = max((row["ndcg"]["high"] for row in rows), default=0) or 1
    for row in rows:
        row["bar"] = {name: f"{100 * value / widest:.1f}" for name, value in row["ndcg"].items()}
        row["is_close"] = row is not rows[0] and row["ndcg"]["high"] >= rows[0]["ndcg"]["low"]
