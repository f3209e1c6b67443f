from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Page, Tab
from recommender.admin.editor import Editor
from recommender.models import Arm, Experiment

_CHANGE = "change_experiment"
_ARM = "<int:pk>/arms/<int:arm>"


class ExperimentAdmin(Editor):
    views = "experiments.views"
    tabs = (Tab(_("A/B tests"), "experiment_changelist", 70, _("Find out what recommendations earn.")),)
    pages = (
        Page("<int:pk>/", "show", "experiment"),
        Page("<int:pk>/results.csv", "download", "experiment_csv"),
        Page("<int:pk>/refresh/", "recount", "experiment_refresh", post=True),
        Page("<int:pk>/start/", "start", "experiment_start", _CHANGE, post=True),
        Page("<int:pk>/stop/", "stop", "experiment_stop", _CHANGE),
        Page("<int:pk>/arms/add/", "edit_arm", "experiment_arm", _CHANGE),
        Page(f"{_ARM}/", "edit_arm", "experiment_arm", _CHANGE),
        Page(f"{_ARM}/remove/", "remove_arm", "experiment_remove_arm", _CHANGE, post=True),
        Page(f"{_ARM}/roll-out/", "roll_out", "experiment_roll_out", _CHANGE),
    )
    change_list_template = "admin/recommender/experiments/list.html"
    change_form_template = "admin/recommender/experiments/form.html"
    list_per_page = 20
    fields = ["name", "placements", "method", "metric", "target", "starts", "ends"]

    @cached_property
    def form(self) -> Any:  # type: ignore[override]
        from recommender.admin.experiments.forms import ExperimentForm

        return ExperimentForm

    def get_fields(self, request: HttpRequest, obj: Experiment | None = None) -> Any:
        """Leaves out what is frozen once the test has started."""
        fields = super().get_fields(request, obj)
        if obj is None or not obj.launched:
            return fields
        still_open = ["name"] if obj.state == Experiment.State.FINISHED else ["name", "target", "ends"]
        return [name for name in fields if name in still_open]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if obj is not None and obj.state == Experiment.State.RUNNING:
            return False
        return super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Lists the tests alone, where Django would list every enrolment."""
        refused = {str(test) for test in objs if not self.has_delete_permission(request, test)}
        return [str(test) for test in objs], {self.opts.verbose_name_plural: len(objs)}, refused, []

    def key_of_equal(self, obj: Experiment, form: Any) -> int | None:
        names = ("name", "method", "metric", "target", "starts", "ends")
        values = {name: getattr(obj, name) for name in names}
        placements = set(form.cleaned_data.get("placements", ()))
        for draft in Experiment.objects.filter(launched=False, **values):
            if set(draft.placements.all()) == placements:
                return draft.pk
        return None

    def save_model(self, request: HttpRequest, obj: Experiment, form: Any, change: bool) -> None:
        from recommender.experiments.lifecycle import default_arms

        super().save_model(request, obj, form, change)
        if not change and not obj.arms.exists():
            Arm.objects.bulk_create(default_arms(obj))

    def url_after_save(self, obj: Experiment, *, is_new: bool) -> str:
        return self.url("experiment", obj.pk)

    def list_context(self, request: HttpRequest, objects: list[Experiment]) -> dict[str, Any]:
        return self.module.list_context(objects)

    def page_context(self, request: HttpRequest, form: Any, stored: Experiment | None) -> dict[str, Any]:
        return {"title": stored.name if stored else _("New A/B test")}
