"""Sections whose objects are listed, added, changed and deleted by Django's own views, in our templates."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.contrib import admin, messages
from django.contrib.admin.helpers import AdminReadonlyField
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db import models
from django.forms import BoundField, DateTimeField, DateTimeInput
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext as _

from recommender.admin.base import Section
from recommender.core import config_cache
from recommender.core.db import atomic


class FormRow(NamedTuple):
    """A field to fill in or, if `field` is None, a value to read."""

    name: str
    field: BoundField | None = None
    label: str = ""
    value: str = ""


class FormCard(NamedTuple):
    """A fieldset, as our templates draw it."""

    title: str | None
    description: str | None
    rows: list[FormRow]


def without_fields(fieldsets: Any, names: Collection[str]) -> list[tuple[Any, dict[str, Any]]]:
    kept = []
    for title, options in fieldsets:
        fields = [name for name in options["fields"] if name not in names]
        kept.append((title, {**options, "fields": fields}))
    return kept


class Editor(Section):
    change_form_template = "admin/recommender/form.html"
    formfield_overrides = {
        models.DateTimeField: {
            "form_class": DateTimeField,
            "widget": DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        }
    }

    def page_context(self, request: HttpRequest, form: Any, stored: Any) -> dict[str, Any]:
        """Returns what the form's page shows besides its fields. `stored` is None for a new object."""
        return {}

    def list_context(self, request: HttpRequest, objects: list[Any]) -> dict[str, Any]:
        """Returns what the list's template needs for one page of objects."""
        return {}

    def readonly_value(self, obj: Any, name: str) -> str | None:
        """Returns a read-only field in an owner's words, or None to leave that to Django."""
        return None

    def url_after_save(self, obj: Any, *, is_new: bool) -> str:
        return self.url(f"{self.opts.model_name}_changelist")

    def key_of_equal(self, obj: Any, form: Any) -> Any:
        """Returns the primary key of a stored object that equals a new one, as after a double click."""
        return None

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        obj = super().save_form(request, form, change)
        if not change:
            obj.pk = self.key_of_equal(obj, form)
            obj.is_repeat = obj.pk is not None
        return obj

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        if getattr(obj, "is_repeat", False):
            return None
        return super().log_addition(request, obj, message)

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), *admin.ModelAdmin.get_urls(self)]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        """Lets a subclass set `exclude` without writing out our fieldsets again."""
        return without_fields(super().get_fieldsets(request, obj), self.get_exclude(request, obj) or ())

    def formfield_for_dbfield(self, db_field: models.Field, request: HttpRequest, **kwargs: Any) -> Any:
        """Leaves out the icons that edit a related object in a pop-up, which our pages are not made for."""
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget
        return field

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response: Any = super().changelist_view(request, extra_context)
        # An action answers with a redirect, or with a page of its own.
        changelist = getattr(response, "context_data", {}).get("cl")
        if changelist:
            response.context_data |= self.list_context(request, list(changelist.result_list))
            response.context_data |= extra_context or {}
        return response

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with atomic():
            # This locks one row, so that the second request of a double click sees what the first saved.
            config_cache.touch()
            return super().changeform_view(request, *args, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        admin_form, original = context["adminform"], context["original"]
        # A form with errors has already written its valid values to `original`.
        stored = original and self.get_object(request, str(original.pk))
        context["form"] = admin_form.form
        context["subtitle"] = None
        context |= self.page_context(request, admin_form.form, stored)
        context["cards"] = list(self._cards(admin_form))
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        if "_popup" in request.POST:
            return super().response_add(request, obj, post_url_continue)
        return self._response_saved(request, obj, is_new=True)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_popup" in request.POST:
            return super().response_change(request, obj)
        return self._response_saved(request, obj, is_new=False)

    def _response_saved(self, request: HttpRequest, obj: Any, *, is_new: bool) -> HttpResponse:
        self.message_user(request, _("Saved: %s.") % obj, messages.SUCCESS)
        if self.has_view_or_change_permission(request, obj):
            return HttpResponseRedirect(self.url_after_save(obj, is_new=is_new))
        return HttpResponseRedirect(reverse("admin:index", current_app=self.admin_site.name))

    def _cards(self, admin_form: Any) -> Iterator[FormCard]:
        for fieldset in admin_form:
            rows = []
            for line in fieldset:
                rows += [self._row(field) for field in line]
            yield FormCard(fieldset.name, fieldset.description, rows)

    def _row(self, field: Any) -> FormRow:
        if not isinstance(field, AdminReadonlyField):
            return FormRow(field.field.name, field.field)
        name = field.field["name"]
        value = self.readonly_value(field.form.instance, name)
        return FormRow(name, label=field.field["label"], value=field.contents() if value is None else value)
