from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin.algorithms import title_of
from recommender.admin.base import Section
from recommender.admin.downloads import csv_response
from recommender.admin.experiments import display
from recommender.admin.experiments.forms import ArmForm
from recommender.admin.permissions import may, may_edit, require
from recommender.experiments import lifecycle
from recommender.experiments.figures import Report
from recommender.experiments.reports import refresh, report_of
from recommender.experiments.running import awaited_configs, without_model
from recommender.experiments.verdicts import Verdict, verdict
from recommender.models import Arm, Experiment

State = Experiment.State

_CHANGE = "change_experiment"


def list_context(experiments: list[Experiment]) -> dict[str, Any]:
    prefetch_related_objects(experiments, "arms", "placements", "stored_report")
    rows = [(test, _last_verdict(test), display.roll_out_of(test)) for test in experiments]
    return {"title": _("A/B tests"), "rows": rows}


def show(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    experiment = _get(section, request, pk)
    arms = list(experiment.arms.all())
    state = experiment.state
    if state in (State.DRAFT, State.SCHEDULED):
        template = "draft"
        context = display.plan_context(experiment)
        context["rows"] = display.arm_rows(experiment, arms)
    else:
        stored = report_of(experiment)
        report = Report.from_json(stored.figures)
        template = "report"
        context = display.report_context(experiment, arms, report)
        context["stored"] = stored
        context["roll_out"] = display.roll_out_of(experiment)
    if state in (State.SCHEDULED, State.RUNNING):
        context["awaited"] = [title_of(config.algorithm) for config in awaited_configs(experiment)]
        context["is_stoppable"] = True
    return section.render(
        request,
        f"experiments/{template}.html",
        experiment.name,
        experiment=experiment,
        editable=may(request, _CHANGE, obj=experiment),
        deletable=section.has_delete_permission(request, experiment),
        may_roll_out=_may_roll_out(request, experiment),
        problems=lifecycle.problems(experiment),
        **context,
    )


def download(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    experiment = _begun(section, request, pk)
    rows = display.csv_rows(list(experiment.arms.all()), Report.from_json(report_of(experiment).figures))
    return csv_response(f"ab-test-{pk}.csv", rows)


def recount(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    refresh(_begun(section, request, pk))
    return section.redirect("experiment", pk)


def start(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    experiment = _get(section, request, pk, _CHANGE)
    with _refusals(section, request):
        lifecycle.start(experiment)
        section.log_done(request, experiment, _("Started the test."))
        awaited = awaited_configs(experiment)
        if awaited:
            schedule.start_training(awaited)
    return section.redirect("experiment", pk)


def stop(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    experiment = _get(section, request, pk, _CHANGE)
    if experiment.state not in (State.SCHEDULED, State.RUNNING):
        return section.redirect("experiment", pk)
    if request.method != "POST":
        question = _("Stop “%s”?") % experiment
        return section.render(request, "experiments/confirm.html", question, experiment=experiment)
    lifecycle.stop(experiment)
    section.log_done(request, experiment, _("Stopped the test."))
    return section.redirect("experiment", pk)


def roll_out(section: Section, request: HttpRequest, pk: int, arm: int) -> HttpResponse:
    chosen = get_object_or_404(_begun(section, request, pk).arms, pk=arm)
    if not _may_roll_out(request, chosen.experiment):
        raise PermissionDenied
    replaced = lifecycle.newer_roll_outs(chosen.experiment)
    if request.method != "POST" or (replaced and "replace" not in request.POST):
        return section.render(
            request,
            "experiments/confirm.html",
            _("Roll out “%s”?") % chosen,
            experiment=chosen.experiment,
            arm=chosen,
            changes=display.roll_out_changes(chosen),
            replaced=replaced,
        )
    with _refusals(section, request):
        lifecycle.roll_out(chosen)
        placements = chosen.experiment.placements.all()
        done = _("Rolled out “%s”.") % chosen
        section.log_done(request, chosen.experiment, done)
        for placement in placements:
            section.log_change(request, placement, done)
        untrained = without_model(chosen.configs(placements))
        if untrained:
            schedule.start_training(untrained)
    return section.redirect("experiment", pk)


def edit_arm(section: Section, request: HttpRequest, pk: int, arm: int | None = None) -> HttpResponse:
    experiment = _draft(section, request, pk)
    instance = Arm(experiment=experiment) if arm is None else get_object_or_404(experiment.arms, pk=arm)
    form = ArmForm(request.POST if request.method == "POST" else None, instance=instance)
    if form.is_valid():
        with _refusals(section, request):
            section.log_done(request, experiment, _("Saved the arm “%s”.") % form.save())
        return section.redirect("experiment", pk)
    if form.is_bound:
        form.reopen()
    settings = [(name, one.title, form.settings_of(name)) for name, one in form.algorithms.items()]
    title = _("An arm of “%s”") % experiment
    return section.render(request, "experiments/arm.html", title, form=form, settings=settings)


def remove_arm(section: Section, request: HttpRequest, pk: int, arm: int) -> HttpResponse:
    chosen = get_object_or_404(_draft(section, request, pk).arms, pk=arm)
    with _refusals(section, request):
        chosen.delete()
        section.log_done(request, chosen.experiment, _("Removed the arm “%s”.") % chosen)
    return section.redirect("experiment", pk)


@contextmanager
def _refusals(section: Section, request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        section.message_user(request, " ".join(error.messages), messages.ERROR)


def _last_verdict(experiment: Experiment) -> Verdict | None:
    stored = getattr(experiment, "stored_report", None)
    return stored and verdict(experiment, list(experiment.arms.all()), Report.from_json(stored.figures))


def _may_roll_out(request: HttpRequest, experiment: Experiment) -> bool:
    if not may(request, _CHANGE, obj=experiment):
        return False
    for placement in experiment.placements.all():
        fields = ["enabled", "algorithm", "settings"] if placement.is_learnt else ["enabled"]
        if not may_edit(request, placement, *fields):
            return False
    return True


def _get(section: Section, request: HttpRequest, pk: int, permission: str = "view_experiment") -> Experiment:
    experiment = get_object_or_404(section.get_queryset(request), pk=pk)
    require(request, permission, obj=experiment)
    return experiment


def _draft(section: Section, request: HttpRequest, pk: int) -> Experiment:
    """Returns a test whose arms the user may change."""
    experiment = _get(section, request, pk, _CHANGE)
    if experiment.launched:
        raise PermissionDenied
    return experiment


def _begun(section: Section, request: HttpRequest, pk: int) -> Experiment:
    """Returns a test that has results."""
    experiment = _get(section, request, pk)
    if experiment.state not in (State.RUNNING, State.FINISHED):
        raise Http404
    return experiment
