"""For the admin's own templates."""

from typing import Any

from django import template
from django.apps import apps

register = template.Library()

# Django imports every tag library with the first template, also in a shop that has no admin.
if apps.is_installed("django.contrib.admin"):
    from recommender.admin import numbers
    from recommender.admin.menu import menu
    from recommender.admin.permissions import may

    register.filter(may)
    register.filter(numbers.number)
    register.filter(numbers.percent)
    register.filter(numbers.money)
    register.filter(numbers.points)
    register.filter(numbers.duration)


@register.simple_tag(takes_context=True)
def recommender_entries(context: template.Context) -> list:
    return [] if context.get("is_popup") else menu(context["request"])


@register.inclusion_tag("admin/recommender/parts/menu.html", takes_context=True)
def recommender_menu(context: template.Context) -> dict[str, Any]:
    return {"entries": recommender_entries(context)}
