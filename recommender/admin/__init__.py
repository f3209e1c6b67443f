"""The owner's pages. They join Django's default site; `register(site)` adds them to another."""

from django.contrib import admin

from recommender.admin import (  # noqa: F401
    comparison,
    data,
    experiments,
    imports,
    overview,
    placements,
    preferences,
    rules,
    segments,
    training,
)
from recommender.admin.sections import register

__all__ = ["register"]

register(admin.site)
