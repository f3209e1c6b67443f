import subprocess
import sys

WITHOUT_ADMIN = """
import django
from django.conf import settings
settings.INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "recommender"]
django.setup()
import recommender.urls
from django.template import Context, Template
print(Template("{% load recommender %}Welcome").render(Context()))
"""


def test_a_shop_needs_neither_the_admin_nor_sessions():
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_ADMIN], text=True).strip() == "Welcome"


def test_a_worker_starts_without_what_only_the_owner_or_the_schedule_needs():
    program = """
import sys
from django.core.wsgi import get_wsgi_application
from django.template import engines
from django.urls import reverse
get_wsgi_application(), engines.all(), reverse("admin:recommender_health")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    later = ("admin.charts", "admin.fields", "admin.overview", "importing", "privacy", "reports", "schedule")
    assert "recommender.admin.sections" in loaded
    assert [name for name in later if f"recommender.{name}" in loaded] == []
