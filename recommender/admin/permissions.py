"""Who may do what. Permissions go by their codenames, such as "view_rule"."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest


def may(request: Any, permission: str, app: str = "recommender") -> bool:
    """As elsewhere in the admin, whoever may change a thing may view it."""
    codenames = {permission, permission.replace("view_", "change_", 1)}
    return any(request.user.has_perm(f"{app}.{codename}") for codename in codenames)


def require(request: HttpRequest, permission: str) -> None:
    if not may(request, permission):
        raise PermissionDenied
