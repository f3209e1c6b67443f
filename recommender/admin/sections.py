"""The map of the admin: each section's tabs, its addresses, and the permission that each of them takes.

Every process reads this at start-up, so it names views and imports none.
"""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Editor, Page, Section, Tab, Viewer, section
from recommender.core.db import non_atomic
from recommender.models import (
    Comparison,
    Event,
    Experiment,
    Import,
    Placement,
    Preferences,
    Rating,
    Rule,
    Run,
    SalesTotal,
    Segment,
)
from recommender.models.placements import BUILT_IN_PLACEMENTS

_DATA = _("Data")


@section(SalesTotal)
class OverviewAdmin(Viewer):
    views = "overview.views"
    tabs = (
        Tab(_("Overview"), "salestotal_changelist", 10, _("What recommendations earn.")),
        Tab(_("Health"), "health", 20, _("What is left to set up, and what needs attention.")),
    )
    pages = (
        Page("", "overview", "salestotal_changelist"),
        Page("download/", "download", "overview_csv"),
        Page("health/", "health", "health"),
    )


@section(Placement)
class PlacementAdmin(Editor):
    views = "placements.views"
    tabs = (
        Tab(_("Placements"), "placement_changelist", 30, _("Where widgets go, and what fills them.")),
        Tab(_("Preview"), "preview", 50, _("See what a customer would be shown, and why.")),
    )
    pages = (Page("preview/", "preview", "preview"),)

    def get_urls(self) -> list[URLPattern]:
        """The search serves the forms of several sections, and checks permissions itself."""
        search = self.admin_site.admin_view(self.view("search"))
        return [path("search/", search, name="recommender_search"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.view("changelist", self.permission("view"))(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """`migrate` would bring a built-in placement back."""
        return super().has_delete_permission(request, obj) and not (obj and obj.slug in BUILT_IN_PLACEMENTS)


@section(Rule)
class RuleAdmin(Editor):
    """Its list is the stock one, which does the searching, the paging and the actions."""

    views = "rules.views"
    tabs = (Tab(_("Rules"), "rule_changelist", 40, _("Pin, boost, bury or block products.")),)
    change_list_template = "admin/recommender/rules.html"
    ordering = ["-pk"]
    list_filter = ["action"]
    list_select_related = ["placement"]
    list_per_page = 50
    search_fields = ["brand", "category"]
    actions = ["turn_on", "turn_off"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.view("changelist")(request, super().changelist_view(request, {"title": _("Rules")}))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        if not search_term:
            return queryset, False
        named = super().get_search_results(request, queryset, search_term)[0]
        return named | self.module.of_products(queryset, search_term), False

    @admin.action(description=_("Turn on"), permissions=["change"])
    def turn_on(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self.module.turn(self, request, rules, enabled=True)

    @admin.action(description=_("Turn off"), permissions=["change"])
    def turn_off(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self.module.turn(self, request, rules, enabled=False)


@section(Comparison)
class ComparisonAdmin(Viewer):
    views = "comparison.views"
    in_index = False
    tabs = (Tab(_("Comparison"), "comparison_changelist", 60, _("Which algorithm suits your shop.")),)
    pages = (
        Page("", "comparison", "comparison_changelist"),
        Page("start/", "start", "compare", "add_comparison", post=True),
        Page("use/", "use", "use_algorithm", "change_placement", post=True),
    )


@section(Experiment)
class ExperimentAdmin(Editor):
    _CHANGE, _ARM = "change_experiment", "<int:pk>/arms/<int:arm>"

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

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.view("changelist", self.permission("view"))(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_running = obj and obj.state == Experiment.State.RUNNING
        return super().has_delete_permission(request, obj) and not is_running

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every enrolment."""
        return [str(one) for one in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []


@section(Segment)
class SegmentAdmin(Viewer):
    views = "segments"
    in_index = False
    tabs = (Tab(_("Segments"), "segment_changelist", 80, _("Kinds of customer, and groups of products.")),)
    pages = (
        Page("", "segments", "segment_changelist"),
        Page("<int:pk>/members/", "members", "segment_members"),
    )


@section(Run)
class RunAdmin(Viewer):
    views = "training"
    tabs = (Tab(_("Training"), "run_changelist", 90, _("Train now, follow a run, or roll back.")),)
    pages = (
        Page("", "runs", "run_changelist"),
        Page("<int:object_id>/", "run", "run_change"),
        Page("start/", "start", "train", "add_run", post=True),
        Page("models/<int:pk>/use/", "use", "make_live", "change_modelversion", post=True),
    )


@section(Event)
class EventAdmin(Viewer):
    views = "data.views"
    tabs = (
        Tab(_("Events"), "event_changelist", 101, _("Events, ratings and customers."), group=_DATA),
        Tab(_("Customers"), "customer", 103, group=_DATA),
    )
    pages = (
        Page("", "events", "event_changelist"),
        Page("customer/", "customer", "customer"),
        Page("customer/export/", "export", "customer_export"),
        Page("customer/erase/", "erase", "customer_erase", "delete_event"),
        Page("customer/objection/", "objection", "customer_objection", "delete_event", post=True),
    )


@section(Rating)
class RatingAdmin(Viewer):
    views = "data.views"
    in_index = False
    tabs = (Tab(_("Ratings"), "rating_changelist", 102, group=_DATA),)
    pages = (Page("", "ratings", "rating_changelist"),)


@section(Import)
class ImportAdmin(Section):
    views = "imports.views"
    tabs = (Tab(_("Imports"), "import_changelist", 104, group=_DATA),)
    pages = (
        Page("", "changelist", "import_changelist"),
        Page("add/", "upload", "import_add", "add_import"),
        Page("<int:pk>/check/", "check_file", "import_check", "add_import"),
        Page("<int:pk>/discard/", "discard", "import_discard", "add_import", post=True),
        Page("<int:pk>/", "result", "import_change"),
        Page("<int:pk>/skipped/", "skipped", "import_skipped"),
        Page("<int:pk>/undo/", "undo", "import_undo", "delete_import"),
    )

    def get_urls(self) -> list[URLPattern]:
        """Under ATOMIC_REQUESTS, a preview would hold SQLite's lock and an import's own would not be seen."""
        urls = super().get_urls()
        for url in urls:
            url.callback = non_atomic(url.callback)
        return urls


@section(Preferences)
class PreferencesAdmin(Viewer):
    views = "preferences"
    in_index = False
    tabs = (
        Tab(
            _("Settings"),
            "preferences_changelist",
            120,
            _("The main switches, the attribution window and when to train."),
        ),
    )
    pages = (
        Page("", "edit", "preferences_changelist"),
        Page("switch/", "switch", "switch", "change_preferences", post=True),
    )
