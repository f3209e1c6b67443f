"""The map of the admin: each section's tabs, its addresses, and the permission that each of them takes.

Every process reads this at start-up, so it names views and imports none.
"""

from django.contrib import admin
from django.db.models import Model
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Dashboard, Page, Section, Tab
from recommender.admin.experiments.admin import ExperimentAdmin
from recommender.admin.placements.admin import PlacementAdmin
from recommender.admin.preferences.admin import PreferencesAdmin
from recommender.admin.rules.admin import RuleAdmin
from recommender.core.db import non_atomic
from recommender.models import (
    AudienceVersion,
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

_DATA = _("Data")


class OverviewAdmin(Dashboard):
    views = "overview.views"
    tabs = (
        Tab(_("Overview"), "salestotal_changelist", 10, _("What recommendations earn.")),
        Tab(_("Health"), "health", 20, _("What is left to set up, and what needs attention.")),
    )
    pages = (
        Page("", "overview", "salestotal_changelist"),
        Page("download/", "download", "overview_csv"),
        Page("health/", "health", "health"),
        Page("health/fees/<int:pk>/", "judge_fee", "judge_fee", "change_rule", post=True),
    )


class ComparisonAdmin(Dashboard):
    views = "comparison.views"
    in_index = False
    tabs = (Tab(_("Comparison"), "comparison_changelist", 60, _("Which algorithm suits your shop.")),)
    pages = (
        Page("", "comparison", "comparison_changelist"),
        Page("start/", "start", "compare", "add_comparison", post=True),
        Page("use/", "use", "use_algorithm", "change_placement", post=True),
    )


class SegmentAdmin(Dashboard):
    views = "segments"
    in_index = False
    tabs = (Tab(_("Segments"), "segment_changelist", 80, _("Kinds of customer, and groups of products.")),)
    pages = (
        Page("", "segments", "segment_changelist"),
        Page("<int:pk>/members/", "members", "segment_members"),
    )


class AudienceAdmin(Dashboard):
    views = "audiences"
    in_index = False
    tabs = (Tab(_("Audiences"), "audienceversion_changelist", 85, _("Whom to write to about a product.")),)
    pages = (
        Page("", "audiences", "audienceversion_changelist"),
        Page("download/", "download", "audience_csv", post=True),
    )


class RunAdmin(Dashboard):
    views = "training"
    tabs = (Tab(_("Training"), "run_changelist", 90, _("Train now, follow a run, or roll back.")),)
    pages = (
        Page("", "runs", "run_changelist"),
        Page("<int:object_id>/", "run", "run_change"),
        Page("start/", "start", "train", "add_run", post=True),
        Page("models/<int:pk>/use/", "use", "make_live", "change_modelversion", post=True),
    )


class EventAdmin(Dashboard):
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
        Page("customer/objection/", "objection", "customer_objection", "delete_event"),
    )


class RatingAdmin(Dashboard):
    views = "data.views"
    in_index = False
    tabs = (Tab(_("Ratings"), "rating_changelist", 102, group=_DATA),)
    pages = (Page("", "ratings", "rating_changelist"),)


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


SECTIONS: dict[type[Model], type[Section]] = {
    SalesTotal: OverviewAdmin,
    Placement: PlacementAdmin,
    Rule: RuleAdmin,
    Comparison: ComparisonAdmin,
    Experiment: ExperimentAdmin,
    Segment: SegmentAdmin,
    AudienceVersion: AudienceAdmin,
    Run: RunAdmin,
    Event: EventAdmin,
    Rating: RatingAdmin,
    Import: ImportAdmin,
    Preferences: PreferencesAdmin,
}


def register(site: admin.AdminSite) -> None:
    """Adds our pages to an admin site, except for a model that the site has already."""
    for model, admin_class in SECTIONS.items():
        if not site.is_registered(model):
            site.register(model, admin_class)
