"""Who may do what.

A permission goes by its codename, such as "view_rule". The model's registered `ModelAdmin` answers for it,
so that every page, switch and button obeys a shop's subclass.
"""

from typing import Any

from django.apps import apps
from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest


def may(request: Any, permission: str, app: str = "recommender", *, obj: Model | None = None) -> bool:
    """Whether the user has a permission. As elsewhere in the admin, one to change includes one to view."""
    verb, model_name = permission.split("_", 1)
    model_admin = admin_for(request, apps.get_model(app, model_name))
    if verb == "view":
        return model_admin.has_view_or_change_permission(request, obj)
    if verb == "add":
        return model_admin.has_add_permission(request)
    if verb == "change":
        return model_admin.has_change_permission(request, obj)
    return model_admin.has_delete_permission(request, obj)


def require(request: HttpRequest, permission: str, *, obj: Model | None = None) -> None:
    if not may(request, permission, obj=obj):
        raise PermissionDenied


def may_edit(request: HttpRequest, obj: Model, *field_names: str) -> bool:
    """Whether the object's own form would let the user change these fields. A shortcut must ask this."""
    model_admin = admin_for(request, type(obj))
    if not model_admin.has_change_permission(request, obj):
        return False
    if model_admin.get_object(request, str(obj.pk)) is None:
        return False
    editable = set(flatten_fieldsets(model_admin.get_fieldsets(request, obj)))
    editable -= set(model_admin.get_readonly_fields(request, obj))
    editable -= set(model_admin.get_exclude(request, obj) or ())
    return editable.issuperset(field_names)


def admin_for(request: HttpRequest, model: type[Model]) -> ModelAdmin:
    """Returns the model's admin on the site that serves the request, or a stock one if it has none."""
    site = _site_of(request)
    if site.is_registered(model):
        return site.get_model_admin(model)
    return ModelAdmin(model, site)


def _site_of(request: Any) -> AdminSite:
    """Django marks each admin view with its `ModelAdmin` or its site, and our own pages do the same."""
    view = request.resolver_match.func
    return getattr(view, "model_admin", view).admin_site
