from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Page, Tab
from recommender.admin.editor import Editor
from recommender.admin.forms import EditorForm
from recommender.models import Preferences


class PreferencesForm(EditorForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.save_only_edits()


class PreferencesAdmin(Editor):
    """There is one row, so its form stands where a list would."""

    views = "preferences.views"
    in_index = False
    tabs = (
        Tab(
            _("Settings"),
            "preferences_changelist",
            120,
            _("The main switches, the attribution window and when to train."),
        ),
    )
    pages = (Page("switch/", "switch", "switch", "change_preferences", post=True),)
    change_form_template = "admin/recommender/preferences.html"
    form = PreferencesForm
    fieldsets = [
        (_("Main switches"), {"fields": ["widgets_on", "tracking_on"]}),
        (_("Attribution"), {"fields": ["attribution_days"]}),
        (_("Training schedule"), {"fields": ["train_every_hours", "train_at_hour"]}),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.change_view(request, "1", extra_context=extra_context)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Preferences:
        return Preferences.load()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Preferences, form: Any, change: bool) -> None:
        from recommender.reports import totals

        super().save_model(request, obj, form, change)
        if "attribution_days" in form.changed_data:
            totals.rewind(date.min)

    def page_context(self, request: HttpRequest, form: Any, stored: Preferences) -> dict[str, Any]:
        return {"title": _("Settings")}
