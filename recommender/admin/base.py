"""What the sections of our admin are made of."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from django.apps import apps
from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from recommender.admin.permissions import admin_for, require


class Tab(NamedTuple):
    """An entry in the menu above our pages, for those who may view its section's model."""

    label: Any
    page: str  # a URL name without "admin:recommender_", such as "rule_changelist"
    order: int
    about: Any = ""  # a line for the app's front page
    group: Any = ""  # tabs with the same one share an entry, and get a second row


class Page(NamedTuple):
    """An address of a section, besides those of Django's own views."""

    route: str
    view: str  # a function in the section's `views`, which takes the section and the request
    name: str  # of the URL, without "admin:recommender_"
    permission: str | None = ""  # by default, that to view the section's model; None if the view checks
    post: bool = False  # if so, it takes no other method


class Section(admin.ModelAdmin):
    """A model's admin, with an entry in our menu and pages of its own."""

    views: ClassVar[str]  # a module in `recommender.admin`, loaded on first use
    tabs: ClassVar[tuple[Tab, ...]] = ()
    pages: ClassVar[tuple[Page, ...]] = ()
    in_index: ClassVar[bool] = True  # if not, the admin's front page lists it only as a user's one way in

    @property
    def module(self) -> ModuleType:
        return import_module(f"recommender.admin.{self.views}")

    def get_urls(self) -> list[URLPattern]:
        return [self._url_pattern(page) for page in self.pages]

    def _url_pattern(self, page: Page) -> URLPattern:
        def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if page.permission is not None:
                require(request, page.permission or f"view_{self.opts.model_name}")
            return getattr(self.module, page.view)(self, request, **arguments)

        guarded: Any = self.admin_site.admin_view(require_POST(view) if page.post else view)
        guarded.model_admin = self  # as on Django's own views
        return path(page.route, guarded, name=f"recommender_{page.name}")

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        """Renders a template from `admin/recommender/` in the site's frame."""
        request.current_app = self.admin_site.name
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, f"admin/recommender/{template}", shared | context)

    def url(self, name: str, *arguments: Any) -> str:
        return reverse(f"admin:recommender_{name}", args=arguments, current_app=self.admin_site.name)

    def redirect(self, name: str, *arguments: Any) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url(name, *arguments))

    def log_done(self, request: HttpRequest, changed: Model, message: Any) -> None:
        """Tells the user, and the admin's log, what has been done."""
        self.log_change(request, changed, str(message))
        self.message_user(request, message, messages.SUCCESS)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        if self.in_index or not any(other.in_index for other in sections_for(request)):
            return super().get_model_perms(request)
        return {}


class Dashboard(Section):
    """A section with no form for its objects. One of its pages is named "<model>_changelist"."""

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        """Keeps the links "Add" and "Change" off the admin's front page."""
        permissions = super().get_model_perms(request)
        if not permissions:
            return {}
        return permissions | {"add": False, "change": False}


def sections_for(request: HttpRequest) -> Iterator[Section]:
    """Yields the site's sections that this user may view."""
    for model in apps.get_app_config("recommender").get_models():
        model_admin = admin_for(request, model)
        if isinstance(model_admin, Section) and model_admin.has_view_or_change_permission(request):
            yield model_admin
