"""What the sections of our admin are made of."""

from collections.abc import Callable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, TypeVar

from django.contrib import admin, messages
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from recommender.admin.permissions import may, require

S = TypeVar("S", bound=type["Section"])

SECTIONS: dict[type[Model], type["Section"]] = {}


class Tab(NamedTuple):
    """An entry in the menu above our pages, for those who may view its section's model."""

    label: Any
    page: str  # a URL name without "admin:recommender_", such as "rule_changelist"
    order: int
    about: Any = ""  # a line for the app's front page
    group: Any = ""  # tabs with the same one share an entry, and get a second row


class Page(NamedTuple):
    route: str
    view: str  # a function in the section's `views`
    name: str  # of the URL, without "admin:recommender_"
    permission: str = ""  # by default, that to view the section's model
    post: bool = False  # if so, it takes no other method


class Section(admin.ModelAdmin):
    """A model's admin, with pages of its own in place of the stock ones."""

    views: ClassVar[str]  # a module in `recommender.admin`, loaded on first use
    tabs: ClassVar[tuple[Tab, ...]] = ()
    pages: ClassVar[tuple[Page, ...]] = ()
    in_index: ClassVar[bool] = True  # if not, the admin's front page lists it only as a user's one way in

    @property
    def module(self) -> ModuleType:
        return import_module(f"recommender.admin.{self.views}")

    def permission(self, verb: str) -> str:
        return f"{verb}_{self.opts.model_name}"

    def view(self, name: str, permission: str = "") -> Callable[..., HttpResponse]:
        """A function of `views`, with this section as its first argument."""

        def checked(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponse:
            if permission:
                require(request, permission)
            return getattr(self.module, name)(self, request, *arguments, **named)

        return checked

    def get_urls(self) -> list[URLPattern]:
        return [self._url_pattern(page) for page in self.pages]

    def _url_pattern(self, page: Page) -> URLPattern:
        view = self.view(page.view, page.permission or self.permission("view"))
        guarded = self.admin_site.admin_view(require_POST(view) if page.post else view)
        return path(page.route, guarded, name=f"recommender_{page.name}")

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

    def log_done(self, request: HttpRequest, changed: Model, message: Any) -> None:
        """Tells the user, and the admin's log, what has been done."""
        self.log_change(request, changed, str(message))
        self.message_user(request, message, messages.SUCCESS)

    def log_saved(self, request: HttpRequest, saved: Model, form: Any, *, is_new: bool = False) -> None:
        log = self.log_addition if is_new else self.log_change
        log(request, saved, self.construct_change_message(request, form, [], is_new))
        self.message_user(request, _("Saved: %s.") % saved, messages.SUCCESS)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        if self.in_index or not any(other.in_index for other in sections_for(request)):
            return super().get_model_perms(request)
        return {}


class Editor(Section):
    """A section whose objects are added and changed by its view `edit(section, request, instance, data)`.

    `instance` is None for a new one, and `data` unless the form is submitted.
    """

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), *admin.ModelAdmin.get_urls(self)]

    def leave(self, request: HttpRequest, url: str) -> HttpResponseRedirect:
        """Someone who may only add goes to the front page instead."""
        front = reverse("admin:index", current_app=self.admin_site.name)
        return HttpResponseRedirect(url if may(request, self.permission("view")) else front)

    def add_view(self, request: HttpRequest, *stock: Any, **more: Any) -> HttpResponse:
        permission = self.permission("add")
        return self.view("edit", permission)(request, None, self.posted(request, permission))

    def change_view(self, request: HttpRequest, object_id: str, *stock: Any, **more: Any) -> HttpResponse:
        require(request, self.permission("view"))
        data = self.posted(request, self.permission("change"))
        if (instance := self.get_object(request, object_id)) is None:
            raise Http404
        return self.view("edit")(request, instance, data)


class Viewer(Section):
    """A section whose objects nobody adds or changes. One of its pages is named "<model>_changelist"."""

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


def sections_for(request: HttpRequest) -> Iterator[type[Section]]:
    """Those that this user may view."""
    return (one for model, one in SECTIONS.items() if may(request, f"view_{model._meta.model_name}"))
