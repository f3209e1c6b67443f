"""The choices that hold for the whole shop."""

from datetime import date

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.permissions import may
from recommender.models import Preferences
from recommender.reports import totals

_SWITCHED = {
    ("widgets_on", "on"): _("Widgets are on."),
    ("widgets_on", "off"): _("All widgets are off."),
    ("tracking_on", "on"): _("Tracking is on."),
    ("tracking_on", "off"): _("Tracking is off."),
}


class PreferencesForm(forms.ModelForm):
    class Meta:
        model = Preferences
        fields = ["widgets_on", "tracking_on", "attribution_days", "train_every_hours", "train_at_hour"]


def edit(section: Section, request: HttpRequest) -> HttpResponse:
    form = PreferencesForm(section.posted(request, "change_preferences"), instance=Preferences.load())
    if form.is_valid():
        section.log_saved(request, form.save(), form)
        if "attribution_days" in form.changed_data:
            totals.rewind(date.min)
        return section.redirect("preferences_changelist")
    editable = may(request, "change_preferences")
    return section.render(request, "preferences.html", _("Settings"), form=form, editable=editable)


def switch(section: Section, request: HttpRequest) -> HttpResponse:
    name, state = request.POST.get("name", ""), request.POST.get("state", "")
    if (name, state) not in _SWITCHED:
        return HttpResponseBadRequest()
    preferences = Preferences.load()
    setattr(preferences, name, state == "on")
    preferences.save()
    section.log_done(request, preferences, _SWITCHED[name, state])
    return section.redirect(
        "placement_changelist" if may(request, "view_placement") else "preferences_changelist"
    )
