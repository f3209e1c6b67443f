"""What all our admin pages share: registration, permission checks, the menu and downloads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from recommender.spreadsheets import write_csv

S = TypeVar("S", bound=type["Section"])

SECTIONS: dict[type[Model], type["Section"]] = {}


@dataclass(frozen=True)
class Tab:
    """An entry in the menu above our pages."""

    label: Any
    view: str  # a URL name without "admin:recommender_", such as "rule_changelist"
    permission: str  # a codename, such as "view_rule"
    order: int
    group: Any = ""  # tabs with the same one share an entry, and get a second row


class Section(admin.ModelAdmin):
    """A model's admin, with pages of its own."""

    tabs: ClassVar[tuple[Tab, ...]] = ()
    in_index: ClassVar[bool] = True  # whether the admin's front page lists it

    def page(
        self, route: str, view: Callable, name: str, permission: str, *, post: bool = False
    ) -> URLPattern:
        """A URL for `get_urls`, named "recommender_<name>". With `post`, it takes no other method."""

        def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not may(request, permission):
                raise PermissionDenied
            return view(request, **arguments)

        guarded = self.admin_site.admin_view(require_POST(checked) if post else checked)
        return path(route, guarded, name=f"recommender_{name}")

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        """`template` is a name in `admin/recommender/`."""
        request.current_app = self.admin_site.name
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, f"admin/recommender/{template}", shared | context)

    def url(self, name: str, *arguments: Any) -> str:
        return reverse(f"admin:recommender_{name}", args=arguments, current_app=self.admin_site.name)

    def redirect(self, name: str, *arguments: Any) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url(name, *arguments))

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return super().get_model_perms(request) if self.in_index else {}


def section(model: type[Model]) -> Callable[[S], S]:
    """In place of `admin.register`, so that a shop's own site gets the section too."""

    def add(admin_class: S) -> S:
        SECTIONS[model] = admin_class
        return admin_class

    return add


def register(site: admin.AdminSite) -> None:
    """Adds all our pages to an admin site."""
    for model, admin_class in SECTIONS.items():
        if not site.is_registered(model):
            site.register(model, admin_class)


def may(request: Any, permission: str) -> bool:
    """Takes a codename. As elsewhere in the admin, whoever may change a thing may view it."""
    codenames = {permission, permission.replace("view_", "change_", 1)}
    return any(request.user.has_perm(f"recommender.{codename}") for codename in codenames)


def csv_response(filename: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    response = download(filename, "text/csv")
    response.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    write_csv(response, rows)
    return response


def download(filename: str, content_type: str, content: str = "") -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)
