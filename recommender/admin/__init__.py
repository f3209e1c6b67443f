"""The owner's pages. They join Django's default site; `register(site)` adds them to another."""

from django.contrib import admin

from recommender.admin.sections import ExperimentAdmin, PlacementAdmin, PreferencesAdmin, RuleAdmin, register

__all__ = ["ExperimentAdmin", "PlacementAdmin", "PreferencesAdmin", "RuleAdmin", "register"]

register(admin.site)
