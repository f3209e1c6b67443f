"""Builds the wheel, installs it outside the checkout, and follows the README and the tutorial."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.conftest import unavailable

ROOT = Path(__file__).parents[1]

# The shop as it was before it read the README.
SHOP = {
    "shop/models.py": """
import uuid
from django.db import models
from django.urls import reverse

class Product(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=100)
    price = models.DecimalField(max_digits=8, decimal_places=2, default=5)
    in_stock = models.BooleanField(default=True)

    def get_absolute_url(self):
        return reverse("product", args=[self.pk])
""",
    "mysite/settings.py": 'INSTALLED_APPS += ["shop"]\nALLOWED_HOSTS = ["testserver"]\n',
    "mysite/urls.py": """
from django.views.generic import DetailView
from shop.models import Product
page = DetailView.as_view(model=Product, template_name="shop/product.html")
urlpatterns += [path("products/<uuid:pk>/", page, name="product")]
""",
}
STOCK = """
for family, kinds in {
    "Teapot": "glass enamel porcelain iron floral round squat clay",
    "Bicycle": "folding racing gravel cargo tandem touring electric city",
    "Tent": "dome tunnel bell ridge festival alpine beach family",
}.items():
    # More than "similar" shows, since no product stands twice on a page.
    for kind in f"{kinds} red green blue black white grey small large".split():
        Product.objects.create(name=f"{family} {kind}")
"""
BROWSE = """
from django.test import Client
from recommender.testing import widgets_on
for family in ("Teapot", "Tent"):
    guest = Client()
    for product in Product.objects.filter(name__startswith=family)[:2]:
        widgets = widgets_on(guest, guest.get(product.get_absolute_url()))
    print(widgets["for-you"].replace("\\n", ""))
"""
BUY = """
import re
from django.test import Client
from recommender.testing import widgets_on
browser = {"Host": "localhost", "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0"}
guest, owner = Client(headers=browser), Client(headers=browser)
widget = widgets_on(guest, guest.get("/products/1/"))["similar"]
link = re.search(r'href="(/products/[^"]+)"', widget)[1]
assert "Iron teapot" in guest.get(link).text
guest.post(link.partition("?")[0] + "buy/")
owner.force_login(User.objects.create_superuser("owner"))
print(owner.get("/admin/recommender/salestotal/").text)
"""


def run(*command, cwd=None):
    own = ("DJANGO_SETTINGS_MODULE", "VIRTUAL_ENV", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(f"\n{text}")


def follow(steps, site, python, uv, wheel):
    """Adds each block of code to the file that it names, and runs each command that needs no person."""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", steps, re.DOTALL):
        if language in ("python", "django"):
            append(site / re.match(r"\{?# (\S+)", block)[1], block)
        elif language == "console":
            for program, *words in map(shlex.split, block.splitlines()):
                if program == "pip":
                    package = wheel if words[-1].startswith("path/to/") else words[-1]
                    run(uv, "pip", "install", "--python", python, package)
                elif words[-1] not in ("createsuperuser", "runserver"):
                    run(python, *words, cwd=site)


@pytest.fixture(scope="module")
def uv():
    return os.environ.get("UV") or shutil.which("uv") or unavailable("uv")


@pytest.fixture(scope="module")
def wheel(uv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(uv, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_app_and_nothing_else(wheel):
    names = {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name}

    files = (
        path for path in ROOT.glob("recommender/**/*") if path.is_file() and "__pycache__" not in path.parts
    )
    assert names == {path.relative_to(ROOT).as_posix() for path in files}
    assert {
        "recommender/py.typed",
        "recommender/migrations/0001_initial.py",
        "recommender/locale/en/LC_MESSAGES/django.po",
    } < names


def test_it_installs_from_a_git_url(uv, tmp_path):
    if not (ROOT / ".git").exists():
        unavailable("a git checkout")

    run(
        uv,
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        tmp_path,
        f"git+{ROOT.as_uri()}",
    )

    assert (tmp_path / "recommender/static/recommender/widget.js").exists()


def test_the_readme_leads_to_a_personal_widget(uv, wheel, tmp_path):
    python, site = tmp_path / "env/bin/python", tmp_path / "site"

    def manage(*words):
        return run(python, "manage.py", *words, cwd=site)

    run(uv, "venv", "--python", sys.executable, tmp_path / "env")
    run(uv, "pip", "install", "--python", python, "django")
    site.mkdir()
    run(python, "-m", "django", "startproject", "mysite", site)
    manage("startapp", "shop")
    for name, text in SHOP.items():
        append(site / name, text)
    manage("makemigrations", "shop")
    manage("migrate")
    manage("shell", "-c", STOCK)

    steps = (ROOT / "README.md").read_text().partition("## Add it to your shop")[2].partition("\n## ")[0]
    follow(steps, site, python, uv, wheel)

    manage("check", "--fail-level", "WARNING")
    for family, html in zip(
        ("Teapot", "Tent"), manage("shell", "-v0", "-c", BROWSE).splitlines(), strict=True
    ):
        names = re.findall(r'recommender__name">(\w+)', html)
        assert names[:3] == [family] * 3


def test_the_tutorial_leads_to_an_attributed_order(uv, wheel, tmp_path):
    python, site = tmp_path / "env/bin/python", tmp_path / "site"
    run(uv, "venv", "--python", sys.executable, tmp_path / "env")
    site.mkdir()

    follow((ROOT / "docs/install.md").read_text(), site, python, uv, wheel)

    assert "£20.00" in run(python, "manage.py", "shell", "-c", BUY, cwd=site)
    assert (site / "static/recommender/widget.js").exists()
