from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin.algorithms import PURPOSE_NAMES, algorithms_for, title_of, usual_count
from recommender.admin.base import Section
from recommender.admin.comparison import findings
from recommender.admin.permissions import may_edit
from recommender.admin.placements.views import train_if_needed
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
        **(_board(request, latest) if latest else {}),
    )


def start(section: Section, request: HttpRequest) -> HttpResponse:
    section.log_addition(request, schedule.start_comparison(), str(_("Started a comparison.")))
    section.message_user(request, _("The comparison has started. You can leave this page."), messages.SUCCESS)
    return section.redirect("comparison_changelist")


def use(section: Section, request: HttpRequest) -> HttpResponse:
    """For every placement of the purpose, and with the default settings, which were the ones measured."""
    purpose, name = request.POST.get("purpose", ""), request.POST.get("algorithm", "")
    if purpose not in PURPOSE_NAMES or name not in algorithms_for(purpose):
        return HttpResponseBadRequest()
    for placement in Placement.objects.filter(purpose=purpose).exclude(algorithm=name):
        if not may_edit(request, placement, "algorithm", "settings"):
            section.message_user(request, _("You may not change “%s”.") % placement, messages.ERROR)
            continue
        placement.algorithm, placement.settings = name, {}
        placement.save()
        names = {"placement": placement, "algorithm": title_of(name)}
        section.log_done(request, placement, _("%(placement)s now uses “%(algorithm)s”.") % names)
        train_if_needed(section, request, placement)
    return section.redirect("placement_changelist")


def _board(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    entries = comparison.result["algorithms"].values()
    purposes = {
        purpose: name
        for purpose, name in PURPOSE_NAMES.items()
        if any(entry["lists"].get(purpose) for entry in entries)
    }
    purpose = request.GET.get("purpose", "")
    purpose = purpose if purpose in purposes else next(iter(purposes), "")
    asked = (count for count in comparison.counts if str(count) == request.GET.get("count"))
    count = next(asked, usual_count(comparison))
    placements, rows = list(Placement.objects.filter(purpose=purpose)), comparison.leaderboard(purpose, count)
    return {
        "purposes": purposes,
        "purpose": purpose,
        "count": count,
        "placements": placements,
        "rows": [_row(row, rows, placements) for row in rows],
        "unmeasured": [entry for entry in entries if entry["error"]],
        **findings.of_comparison(comparison, rows),
    }


def _row(row: dict[str, Any], rows: list[dict[str, Any]], placements: list[Placement]) -> dict[str, Any]:
    widest = max(other["ndcg"]["high"] for other in rows) or 1
    users = [placement for placement in placements if placement.algorithm == row["name"]]
    return row | {
        "bar": {name: f"{100 * value / widest:.1f}" for name, value in row["ndcg"].items()},
        "is_close": row is not rows[0] and row["ndcg"]["high"] >= rows[0]["ndcg"]["low"],
        "is_used": bool(users),
        "can_be_used": len(users) < len(placements),
    }
