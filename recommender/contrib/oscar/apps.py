from django.apps import AppConfig
from django.conf import settings

from recommender.conf import conf


class OscarConfig(AppConfig):
    name = "recommender.contrib.oscar"
    label = "recommender_oscar"

    def ready(self) -> None:
        from recommender.contrib.oscar import checks, receivers  # noqa: F401

        if not conf.catalog:
            settings.RECOMMENDER_CATALOG = f"{self.name}.catalog.OscarCatalog"
