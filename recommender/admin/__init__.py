"""The owner's pages. They join Django's default site; `register(site)` adds them to another."""

from django.contrib import admin

from recommender.admin import sections  # noqa: F401
from recommender.admin.base import register

__all__ = ["register"]

register(admin.site)
