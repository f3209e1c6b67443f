"""The choices that hold for the whole shop."""

from datetime import date

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from recommender.admin.sections import Report, Tab, may, section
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


@section(Preferences)
class PreferencesAdmin(Report):
    in_index = False
    tabs = (
        Tab(
            _("Settings"),
            "preferences_changelist",
            "view_preferences",
            120,
            about=_("The main switches, the attribution window and when to train."),
        ),
    )

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page("", self.edit, "preferences_changelist", "view_preferences"),
            self.page("switch/", self.switch, "switch", "change_preferences", post=True),
        ]

    def edit(self, request: HttpRequest) -> HttpResponse:
        form = PreferencesForm(self.posted(request, "change_preferences"), instance=Preferences.load())
        if form.is_valid():
            self.log_saved(request, form.save(), form)
            if "attribution_days" in form.changed_data:
                totals.rewind(date.min)
            return self.redirect("preferences_changelist")
        editable = may(request, "change_preferences")
        return self.render(request, "preferences.html", _("Settings"), form=form, editable=editable)

    def switch(self, request: HttpRequest) -> HttpResponse:
        name, state = request.POST.get("name", ""), request.POST.get("state", "")
        if (name, state) not in _SWITCHED:
            return HttpResponseBadRequest()
        preferences = Preferences.load()
        setattr(preferences, name, state == "on")
        preferences.save()
        self.report(request, preferences, _SWITCHED[name, state])
        return self.redirect(
            "placement_changelist" if may(request, "view_placement") else "preferences_changelist"
        )
