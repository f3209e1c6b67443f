"""A small shop for the tests. `DATABASE_URL` moves it from SQLite to a real server."""

import atexit
import shutil
from pathlib import Path
from tempfile import mkdtemp

import dj_database_url

HOME = Path(mkdtemp(prefix="recommender-tests-"))
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

SECRET_KEY = "only for tests"
ALLOWED_HOSTS = ["testserver", "localhost", "127.0.0.1"]
ROOT_URLCONF = "tests.shop.urls"
STATIC_URL = "/static/"
TIME_ZONE = "Europe/London"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

DATABASES = {"default": dj_database_url.config(default=f"sqlite:///{HOME}/shop.sqlite3")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that other threads and connections meet the locks that a real shop's would.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"] = {"init_command": "PRAGMA synchronous = OFF"}

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "recommender",
    "tests.shop",
    "tests.fashion_shop",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "recommender.middleware.TrackingMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

RECOMMENDER_CATALOG = "tests.shop.catalog.ShopCatalog"
RECOMMENDER_CACHE_DIR = str(HOME / "models")
RECOMMENDER_BACKLOG_DIR = str(HOME / "backlog")
RECOMMENDER_PUBLIC_API = True
RECOMMENDER_STRICT = True
