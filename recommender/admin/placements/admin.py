from functools import cached_property
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Page, Tab
from recommender.admin.editor import Editor, without_fields
from recommender.models import Placement
from recommender.models.placements import BUILT_IN_PLACEMENTS

_ONLY_IN_A_WIDGET = ("title", "count", "diversity", "newcomer_share")
_ONLY_WITH_AN_ALGORITHM = ("diversity", "newcomer_share", "algorithm", "settings")


class PlacementAdmin(Editor):
    views = "placements.views"
    tabs = (
        Tab(_("Placements"), "placement_changelist", 30, _("Where widgets go, and what fills them.")),
        Tab(_("Preview"), "preview", 50, _("See what a customer would be shown, and why.")),
    )
    pages = (
        Page("preview/", "preview", "preview"),
        Page("search/", "search", "search", permission=None),  # it serves the forms of several sections
    )
    change_list_template = "admin/recommender/placements.html"
    change_form_template = "admin/recommender/placement.html"
    add_form_template = "admin/recommender/new_placement.html"
    radio_fields = {"purpose": admin.VERTICAL}
    fieldsets = [
        (_("The widget"), {"fields": ["title", "count", "diversity", "newcomer_share", "enabled"]}),
        (_("Algorithm"), {"fields": ["algorithm", "settings"]}),
    ]
    # The purpose comes first, since it decides which algorithms there are to choose from.
    add_fieldsets: Any = [(None, {"fields": ["title", "slug", "purpose"]})]

    @cached_property
    def form(self) -> Any:  # type: ignore[override]
        from recommender.admin.placements.forms import PlacementForm

        return PlacementForm

    def get_fieldsets(self, request: HttpRequest, obj: Placement | None = None) -> Any:
        if obj is None:
            return self.add_fieldsets
        fieldsets = super().get_fieldsets(request, obj)
        if obj.is_listing:
            (_heading, options), *others = without_fields(fieldsets, _ONLY_IN_A_WIDGET)
            return [(None, options), *others]
        if obj.is_learnt:
            return fieldsets
        return without_fields(fieldsets, _ONLY_WITH_AN_ALGORITHM)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Refuses for a built-in placement, which `migrate` would bring back, and for one under test."""
        from recommender.experiments.reports import is_needed_by_a_test

        if obj is not None and (obj.slug in BUILT_IN_PLACEMENTS or is_needed_by_a_test(obj)):
            return False
        return super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Placement, form: Any, change: bool) -> None:
        earlier = Placement.objects.filter(pk=obj.pk).first()
        super().save_model(request, obj, form, change)
        if earlier:
            self.module.warn_of_overruled_edits(self, request, obj, earlier)
        self.module.train_if_needed(self, request, obj)

    def url_after_save(self, obj: Placement, *, is_new: bool) -> str:
        if is_new:
            return self.url("placement_change", obj.pk)
        return super().url_after_save(obj, is_new=is_new)

    def readonly_value(self, obj: Placement, name: str) -> str | None:
        return self.module.readonly_value(obj, name)

    def list_context(self, request: HttpRequest, objects: list[Placement]) -> dict[str, Any]:
        return self.module.list_context(request, objects)

    def page_context(self, request: HttpRequest, form: Any, stored: Placement | None) -> dict[str, Any]:
        if stored is None:
            return {"title": _("New placement")}
        return self.module.page_context(form, stored)
