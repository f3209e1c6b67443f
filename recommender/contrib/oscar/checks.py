from typing import Any

from django.apps import apps
from django.core import checks

from recommender.checks.setup import TAG


@checks.register(TAG)
def check_app_order(**options: Any) -> list[checks.CheckMessage]:
    names = [app.name for app in apps.get_app_configs()]
    if "oscar" not in names or names.index("recommender.contrib.oscar") < names.index("oscar"):
        return []
    return [
        checks.Warning(
            "Oscar's own templates come first, so its pages show no widgets.",
            hint="In INSTALLED_APPS, put 'recommender.contrib.oscar' before 'oscar.config.Shop'.",
            id="recommender.W020",
        )
    ]
