import subprocess
import sys

PROGRAM = """
import django
from django.conf import settings
settings.INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "recommender"]
django.setup()
import recommender.urls
from django.template import Context, Template
print(Template("{% load recommender %}Welcome").render(Context()))
"""


def test_a_shop_needs_neither_the_admin_nor_sessions():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip() == "Welcome"
