"""The owner's pages. They join Django's default site; `register(site)` adds them to another."""

from django.contrib import admin

from recommender.admin.experiments.admin import ExperimentAdmin
from recommender.admin.placements.admin import PlacementAdmin
from recommender.admin.preferences.admin import PreferencesAdmin
from recommender.admin.rules.admin import RuleAdmin
from recommender.admin.sections import register

__all__ = ["ExperimentAdmin", "PlacementAdmin", "PreferencesAdmin", "RuleAdmin", "register"]

register(admin.site)
