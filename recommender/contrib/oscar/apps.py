from django.apps import AppConfig, apps
from django.conf import settings

from recommender.conf import conf


class OscarConfig(AppConfig):
    name = "recommender.contrib.oscar"
    label = "recommender_oscar"

    def ready(self) -> None:
        from recommender.contrib.oscar import checks, receivers, sorting  # noqa: F401

        if apps.is_installed("haystack"):
            sorting.install()

        if not conf.catalog:
            settings.RECOMMENDER_CATALOG = f"{self.name}.catalog.OscarCatalog"
