import re
from html import unescape

from django.contrib.admin.models import LogEntry
from django.urls import reverse

from recommender.models import Placement

# Each page that needs no object, with the permission that opens it.
PAGES = {
    "salestotal_changelist": "view_salestotal",
    "overview_csv": "view_salestotal",
    "health": "view_salestotal",
    "placement_changelist": "view_placement",
    "placement_add": "add_placement",
    "preview": "view_placement",
    "rule_changelist": "view_rule",
    "rule_add": "add_rule",
    "comparison_changelist": "view_comparison",
    "segment_changelist": "view_segment",
    "audienceversion_changelist": "view_audienceversion",
    "run_changelist": "view_run",
    "event_changelist": "view_event",
    "customer": "view_event",
    "rating_changelist": "view_rating",
    "preferences_changelist": "view_preferences",
}


def url(name, *arguments):
    return reverse(f"admin:recommender_{name}", args=arguments)


def placement_url(slug):
    return url("placement_change", Placement.objects.get(slug=slug).pk)


def words(response):
    """What a reader sees."""
    assert response.status_code == 200
    return re.sub(r"\s+", " ", unescape(re.sub(r"<[^>]*>", " ", response.text)))


def logged():
    return [entry.get_change_message() for entry in LogEntry.objects.order_by("pk")]
