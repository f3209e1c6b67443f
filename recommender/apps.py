from django.apps import AppConfig
from django.conf import settings
from django.utils.translation import gettext_lazy as _


class RecommenderConfig(AppConfig):
    name = "recommender"
    verbose_name = _("Recommendations")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from recommender import receivers
        from recommender.checks import deploy, setup  # noqa: F401
        from recommender.core.django_internals import prepend_database_router
        from recommender.routers import ReadFromPrimary

        receivers.connect(self)
        if settings.DATABASE_ROUTERS:
            prepend_database_router(ReadFromPrimary())
