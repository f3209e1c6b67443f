from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.permissions import may, may_edit
from recommender.models import Preferences

_MESSAGES = {
    ("widgets_on", "on"): _("Widgets are on."),
    ("widgets_on", "off"): _("All widgets are off."),
    ("tracking_on", "on"): _("Tracking is on."),
    ("tracking_on", "off"): _("Tracking is off."),
}


def switch(section: Section, request: HttpRequest) -> HttpResponse:
    """Sets one of the two main switches."""
    name = request.POST.get("name", "")
    state = request.POST.get("state", "")
    if (name, state) not in _MESSAGES:
        return HttpResponseBadRequest()
    preferences = Preferences.load()
    if not may_edit(request, preferences, name):
        raise PermissionDenied
    Preferences.objects.update_or_create(pk=preferences.pk, defaults={name: state == "on"})
    section.log_done(request, preferences, _MESSAGES[name, state])
    if may(request, "view_placement"):
        return section.redirect("placement_changelist")
    return section.redirect("preferences_changelist")
