"""A/B tests: the owner drafts one, starts it, reads its verdict and rolls out an arm."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from recommender import schedule
from recommender.admin import experiments_display as display
from recommender.admin.algorithms import title_of
from recommender.admin.experiments_forms import ArmForm, ExperimentForm
from recommender.admin.sections import Editor, Tab, csv_response, may, require, section
from recommender.database import atomic
from recommender.experiments import lifecycle
from recommender.experiments.figures import Report
from recommender.experiments.reports import refresh, report_of
from recommender.experiments.running import awaited_recipes, without_model
from recommender.experiments.verdicts import Verdict, verdict
from recommender.models.experiments import Arm, Experiment

State = Experiment.State

_VIEW, _CHANGE = "view_experiment", "change_experiment"
_PER_PAGE = 20


@section(Experiment)
class ExperimentAdmin(Editor):
    tabs = (
        Tab(
            _("A/B tests"), "experiment_changelist", _VIEW, 70, about=_("Find out what recommendations earn.")
        ),
    )

    def get_urls(self) -> list[URLPattern]:
        arm = "<int:pk>/arms/<int:arm>"
        return [
            self.page("<int:pk>/", self.show, "experiment", _VIEW),
            self.page("<int:pk>/results.csv", self.download, "experiment_csv", _VIEW),
            self.page("<int:pk>/refresh/", self.recount, "experiment_refresh", _VIEW, post=True),
            self.page("<int:pk>/start/", self.start, "experiment_start", _CHANGE, post=True),
            self.page("<int:pk>/stop/", self.stop, "experiment_stop", _CHANGE),
            self.page("<int:pk>/arms/add/", self.edit_arm, "experiment_arm", _CHANGE),
            self.page(f"{arm}/", self.edit_arm, "experiment_arm", _CHANGE),
            self.page(f"{arm}/remove/", self.remove_arm, "experiment_remove_arm", _CHANGE, post=True),
            self.page(f"{arm}/roll-out/", self.roll_out, "experiment_roll_out", _CHANGE),
            *super().get_urls(),
        ]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.state == State.RUNNING)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every enrolment."""
        return [str(one) for one in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        require(request, _VIEW)
        experiments = Experiment.objects.prefetch_related("arms", "placements", "stored_report")
        page = Paginator(experiments, _PER_PAGE).get_page(request.GET.get("page"))
        rows = [(experiment, _last_verdict(experiment)) for experiment in page]
        addable = self.has_add_permission(request)
        return self.render(
            request, "experiments/list.html", _("A/B tests"), rows=rows, page=page, addable=addable
        )

    def edit(self, request: HttpRequest, instance: Experiment | None, data: QueryDict | None) -> HttpResponse:
        title, form = instance.name if instance else _("New A/B test"), ExperimentForm(data, instance)
        if not form.is_valid():
            editable = instance is None or may(request, _CHANGE)
            return self.render(request, "experiments/form.html", title, form=form, editable=editable)
        with atomic():
            experiment = form.save()
            if instance is None:
                Arm.objects.bulk_create(lifecycle.default_arms(experiment))
        self.log_saved(request, experiment, form, is_new=instance is None)
        return self.leave(request, self.url("experiment", experiment.pk))

    def show(self, request: HttpRequest, pk: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment, pk=pk)
        arms, state = list(experiment.arms.all()), experiment.state
        if state in (State.DRAFT, State.SCHEDULED):
            template, context = "draft", display.plan_context(experiment)
            context["rows"] = display.arm_rows(experiment, arms)
        else:
            stored = report_of(experiment)
            template, context = (
                "report",
                display.report_context(experiment, arms, Report.from_json(stored.figures)),
            )
            context["stored"] = stored
        if state in (State.SCHEDULED, State.RUNNING):
            context["awaited"] = [title_of(recipe.algorithm) for recipe in awaited_recipes(experiment)]
            context["is_stoppable"] = True
        return self.render(
            request,
            f"experiments/{template}.html",
            experiment.name,
            experiment=experiment,
            editable=may(request, _CHANGE),
            deletable=self.has_delete_permission(request, experiment),
            may_roll_out=may(request, _CHANGE) and may(request, "change_placement"),
            problems=lifecycle.problems(experiment),
            **context,
        )

    def download(self, request: HttpRequest, pk: int) -> HttpResponse:
        experiment = _begun(pk)
        rows = display.csv_rows(list(experiment.arms.all()), Report.from_json(report_of(experiment).figures))
        return csv_response(f"ab-test-{pk}.csv", rows)

    def recount(self, request: HttpRequest, pk: int) -> HttpResponse:
        refresh(_begun(pk))
        return self.redirect("experiment", pk)

    def start(self, request: HttpRequest, pk: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment, pk=pk)
        with self._refusals(request):
            lifecycle.start(experiment)
            self.report(request, experiment, _("Started the test."))
            if awaited := awaited_recipes(experiment):
                schedule.start_training(awaited)
        return self.redirect("experiment", pk)

    def stop(self, request: HttpRequest, pk: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment.objects.unfinished(), pk=pk)
        if request.method != "POST":
            return self._ask(request, experiment, _("Stop “%s”?") % experiment)
        lifecycle.stop(experiment)
        self.report(request, experiment, _("Stopped the test."))
        return self.redirect("experiment", pk)

    def roll_out(self, request: HttpRequest, pk: int, arm: int) -> HttpResponse:
        require(request, "change_placement")
        chosen = get_object_or_404(_begun(pk).arms, pk=arm)
        if request.method != "POST":
            return self._ask(request, chosen.experiment, _("Roll out “%s”?") % chosen, chosen)
        with self._refusals(request):
            lifecycle.roll_out(chosen)
            placements, done = chosen.experiment.placements.all(), _("Rolled out “%s”.") % chosen
            self.report(request, chosen.experiment, done)
            for placement in placements:
                self.log_change(request, placement, done)
            if untrained := without_model(chosen.recipes(placements)):
                schedule.start_training(untrained)
        return self.redirect("experiment", pk)

    def edit_arm(self, request: HttpRequest, pk: int, arm: int | None = None) -> HttpResponse:
        experiment = _draft(pk)
        instance = Arm(experiment=experiment) if arm is None else get_object_or_404(experiment.arms, pk=arm)
        form = ArmForm(self.posted(request, _CHANGE), instance)
        if form.is_valid():
            with self._refusals(request):
                self.report(request, experiment, _("Saved the arm “%s”.") % form.save())
            return self.redirect("experiment", pk)
        if form.is_bound:
            form.reopen()
        settings = [(name, one.title, form.settings_of(name)) for name, one in form.algorithms.items()]
        title = _("An arm of “%s”") % experiment
        return self.render(request, "experiments/arm.html", title, form=form, settings=settings)

    def remove_arm(self, request: HttpRequest, pk: int, arm: int) -> HttpResponse:
        chosen = get_object_or_404(_draft(pk).arms, pk=arm)
        with self._refusals(request):
            chosen.delete()
            self.report(request, chosen.experiment, _("Removed the arm “%s”.") % chosen)
        return self.redirect("experiment", pk)

    def _ask(
        self, request: HttpRequest, experiment: Experiment, question: str, arm: Arm | None = None
    ) -> HttpResponse:
        return self.render(request, "experiments/confirm.html", question, experiment=experiment, arm=arm)

    @contextmanager
    def _refusals(self, request: HttpRequest) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            self.message_user(request, " ".join(error.messages), messages.ERROR)


def _last_verdict(experiment: Experiment) -> Verdict | None:
    stored = getattr(experiment, "stored_report", None)
    return stored and verdict(experiment, list(experiment.arms.all()), Report.from_json(stored.figures))


def _draft(pk: int) -> Experiment:
    experiment = get_object_or_404(Experiment, pk=pk)
    if experiment.launched:
        raise PermissionDenied
    return experiment


def _begun(pk: int) -> Experiment:
    experiment = get_object_or_404(Experiment, pk=pk)
    if experiment.state not in (State.RUNNING, State.FINISHED):
        raise Http404
    return experiment
