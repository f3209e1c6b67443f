from tests.settings import *  # noqa: F403
from tests.settings import HOME

DATABASES = {
    alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / f"{alias}.sqlite3"}
    for alias in ("default", "ours")
}
DATABASE_ROUTERS = ["recommender.routers.Router"]
RECOMMENDER_DATABASE = "ours"
ROOT_URLCONF = "tests.admin.elsewhere.urls"
