"""Runs the manual's code samples in the tests' shop, and follows its links."""

import re
import shlex
import sys
from datetime import date
from pathlib import Path
from types import ModuleType

import pytest
from django.contrib.admin import AdminSite
from django.core.management import get_commands, load_command_class
from django.template import RequestContext, Template
from django.template.backends.jinja2 import Jinja2
from django.urls import reverse
from django.utils.text import slugify

from recommender import conf
from recommender.catalog import Catalog
from recommender.serving import recommend
from recommender.tracking import track
from recommender.tracking.orders import pull_orders
from tests.helpers import events, links
from tests.shop import models

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))
TUTORIAL = ROOT / "docs/install.md"  # it builds a shop of its own, in test_package.py


def samples(page, *languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [code for language, code in blocks if language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if page != TUTORIAL and samples(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture
def names(rf, client, products, django_user_model, monkeypatch):
    """What the samples take for granted, in a module that settings can name."""
    request = rf.get("/")
    request.user = django_user_model.objects.create(username="ann")
    module = ModuleType("sample")
    monkeypatch.setitem(sys.modules, "sample", module)
    vars(module).update(
        request=request,
        client=client,
        user=request.user,
        User=django_user_model,
        product=products["tea-1"],
        cart_products=[products["tea-2"]],
        Product=models.Product,
        OrderLine=models.OrderLine,
        first_day=date(2025, 1, 1),
        last_day=date(2025, 1, 31),
        my_admin_site=AdminSite("own"),
        control=[0, 0, 10, 20],
        treatment=[0, 5, 10, 30],
        INSTALLED_APPS=[],
        MIDDLEWARE=[],
        DATABASES={},
        STORAGES={},
        urlpatterns=[],
    )
    return vars(module)


@pages_with("python")
def test_python_samples(page, names, settings, with_attributes):
    if page.stem == "variants":
        pytest.skip("tests/fashion_shop is the shop of this page.")
    for code in samples(page, "python"):
        exec(compile(code, page.name, "exec"), names)

    for name, value in list(names.items()):
        if name.startswith("test_"):
            value()
        elif name.startswith("RECOMMENDER_"):
            assert hasattr(conf.conf, name.removeprefix("RECOMMENDER_").lower())
        elif isinstance(value, type) and issubclass(value, Catalog) and value.__module__ == "sample":
            settings.RECOMMENDER_CATALOG = f"sample.{name}"
            models.OrderLine.objects.create(order=1, product=names["product"], user=names["user"])
            assert pull_orders() == len(events("purchase")) == 1
            assert len(recommend("for-you", request=names["request"])) == 10


@pages_with("django")
def test_template_samples(page, names, trained):
    """Each tag gives a widget with products, inline or once its placeholder is filled."""
    for kind, options in [("view", {}), ("purchase", {"order": 1})]:
        track(None, kind, models.Product.objects.get(sku="bike-1"), customer=names["user"], **options)
    names["client"].force_login(names["user"])
    card = {"url": "/products/tea-3/", "title": "Tea"}
    for code in samples(page, "django"):
        context = RequestContext(names["request"], {**names, "recommendations": [card]})

        html = Template(code).render(context)
        for signed in re.findall(r'data-recommender-widget="([^"]+)"', html):
            response = names["client"].post(
                reverse("recommender:widgets"), {"widgets": [signed]}, "application/json"
            )
            html += response.json()["widgets"][0]

        assert html.count("data-recommender-list=") == code.count("{% recommendations "), code
        assert any("/products/" in link for link in links(html)), code


@pages_with("jinja")
def test_jinja_samples(page, names):
    options = {"extensions": ["recommender.jinja2.RecommenderExtension"]}
    engine = Jinja2({"NAME": "jinja2", "DIRS": [], "APP_DIRS": False, "OPTIONS": options})

    for code in samples(page, "jinja"):
        assert reverse("recommender:widgets") in engine.from_string(code).render(names)


@pages_with("console", "sh")
def test_commands_take_the_options_shown(page):
    lines = "".join(samples(page, "console", "sh")).replace("\\\n", "")
    for name, options in re.findall(r"manage\.py (recommender_\w+)([^#|>\n]*)", lines):
        load_command_class("recommender", name).create_parser("manage.py", name).parse_args(
            shlex.split(options)
        )
    for module in re.findall(r"python -m (benchmarks[\w.]+)", lines):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists()


def test_every_setting_and_command_is_in_the_reference():
    reference = (ROOT / "docs/settings.md").read_text()
    settings = {f"RECOMMENDER_{name.upper()}" for name in vars(conf.Conf) if not name.startswith("_")}

    assert set(re.findall(r"RECOMMENDER_\w+", reference)) == settings
    assert all(f"`{name}" in reference for name, app in get_commands().items() if app == "recommender")


def test_every_system_check_is_in_the_reference():
    source = "".join(path.read_text() for path in ROOT.glob("recommender/checks/*.py"))
    source += (ROOT / "recommender/contrib/oscar/checks.py").read_text()
    ids = set(re.findall(r"recommender\.([EW]\d{3})", source))
    for kind, number in re.findall(r"(error|warning)\(\s*(\d+),", source):
        ids.add(f"{kind[0].upper()}{int(number):03}")
    reference = (ROOT / "docs/settings.md").read_text() + (ROOT / "docs/deploying.md").read_text()

    assert set(re.findall(r"`([EW]\d{3})`", reference)) == ids


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page

        assert target.exists(), link
        assert not anchor or anchor in map(
            slugify, re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
        ), link
