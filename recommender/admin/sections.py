"""What all our admin pages share: registration, permission checks, the menu and downloads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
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
    about: Any = ""  # a line for the app's front page


class Section(admin.ModelAdmin):
    """A model's admin, with pages of its own."""

    tabs: ClassVar[tuple[Tab, ...]] = ()
    in_index: ClassVar[bool] = True  # if not, the admin's front page lists it only as a user's one way in

    def page(
        self, route: str, view: Callable, name: str, permission: str, *, post: bool = False
    ) -> URLPattern:
        """A URL for `get_urls`, named "recommender_<name>". With `post`, it takes no other method."""

        def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
            require(request, permission)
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

    def posted(self, request: HttpRequest, permission: str) -> QueryDict | None:
        """The data for the form of a page that more people may see than submit."""
        if request.method != "POST":
            return None
        require(request, permission)
        return request.POST

    def found(self, request: HttpRequest, pk: str) -> Any:
        if (instance := self.get_object(request, pk)) is None:
            raise Http404
        return instance

    def report(self, request: HttpRequest, changed: Model, message: Any) -> None:
        """Tells the user, and the admin's log, what has been done."""
        self.log_change(request, changed, str(message))
        self.message_user(request, message, messages.SUCCESS)

    def log_saved(self, request: HttpRequest, saved: Model, form: Any, *, is_new: bool = False) -> None:
        log = self.log_addition if is_new else self.log_change
        log(request, saved, self.construct_change_message(request, form, [], is_new))
        self.message_user(request, _("Saved: %s.") % saved, messages.SUCCESS)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        main_tabs = (tab for other in SECTIONS.values() if other.in_index for tab in other.tabs)
        if self.in_index or not any(may(request, tab.permission) for tab in main_tabs):
            return super().get_model_perms(request)
        return {}


class Editor(Section):
    """A section whose objects are added and changed on a page of its own."""

    def edit(self, request: HttpRequest, instance: Any, data: QueryDict | None) -> HttpResponse:
        """`instance` is None for a new one, and `data` unless the form is submitted."""
        raise NotImplementedError

    def leave(self, request: HttpRequest, url: str) -> HttpResponseRedirect:
        """Someone who may only add goes to the front page instead."""
        front = reverse("admin:index", current_app=self.admin_site.name)
        return HttpResponseRedirect(url if may(request, f"view_{self.opts.model_name}") else front)

    def add_view(self, request: HttpRequest, *stock: Any, **more: Any) -> HttpResponse:
        permission = f"add_{self.opts.model_name}"
        require(request, permission)
        return self.edit(request, None, self.posted(request, permission))

    def change_view(self, request: HttpRequest, object_id: str, *stock: Any, **more: Any) -> HttpResponse:
        require(request, f"view_{self.opts.model_name}")
        data = self.posted(request, f"change_{self.opts.model_name}")
        return self.edit(request, self.found(request, object_id), data)


class Report(Section):
    """A section with none of the stock pages. Its `get_urls` names one page "<model>_changelist"."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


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


def require(request: HttpRequest, permission: str) -> None:
    if not may(request, permission):
        raise PermissionDenied


def csv_response(filename: str, rows: Iterable[Iterable[object]]) -> HttpResponse:
    response = download(filename, "text/csv")
    response.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    write_csv(response, rows)
    return response


def download(filename: str, content_type: str, content: str = "") -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(content, content_type=f"{content_type}; charset=utf-8", headers=headers)
