import subprocess
import sys

import pytest
from django.core.checks import run_checks
from django.core.management import call_command

from recommender.catalog import Catalog
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine, Product

urlpatterns = []


class Bare(Catalog):
    pass


class Linkless(Catalog):
    queryset = OrderLine.objects.all()


def found():
    messages = run_checks(tags=["recommender"])
    assert all(message.hint for message in messages)
    return [message.id.removeprefix("recommender.") for message in messages]


def test_a_right_set_up_is_quiet():
    assert found() == []


@pytest.mark.parametrize(
    ("name", "value", "ids"),
    [
        ("RECOMMENDER_CATALOG", "", ["E001"]),
        ("RECOMMENDER_CATALOG", "shop.Missing", ["E002"]),
        ("RECOMMENDER_CATALOG", "builtins.dict", ["E003"]),
        ("RECOMMENDER_CATALOG", "tests.checks.test_setup.Bare", ["E004"]),
        ("RECOMMENDER_CATALOG", "tests.checks.test_setup.Linkless", ["W001", "W002"]),
        ("MIDDLEWARE", [], ["E010"]),
        ("ROOT_URLCONF", "tests.checks.test_setup", ["E008", "E012"]),
        ("RECOMMENDER_ALGORITHMS", {"mine": "nowhere.Mine"}, ["E013"]),
        ("STATIC_URL", None, ["E014"]),
    ],
)
def test_mistakes_in_the_settings(settings, name, value, ids):
    setattr(settings, name, value)

    assert found() == ids


def test_middleware_order(settings):
    settings.MIDDLEWARE = settings.MIDDLEWARE[::-1]

    assert found() == ["E011"]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("queryset", Product.objects.all()[:5], "E005"),
        ("queryset", Product.objects.union(Product.objects.all()), "E005"),
        ("reference_field", "code", "E006"),
        ("rating_scale", (5, 1), "E007"),
        ("public_attributes", "cost_band", "E019"),
        ("product_view", "shop:product", "E008"),
        ("product_view", "code-product", "E009"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_in_the_catalogue(monkeypatch, name, value, error):
    monkeypatch.setattr(ShopCatalog, name, value)

    assert found() == [error]


def test_the_migration_matches_the_models(db):
    call_command("makemigrations", "recommender", check=True, dry_run=True, verbosity=0)


def test_start_up_loads_no_heavy_library():
    program = """
import sys, django
django.setup()
from django.core import checks, wsgi
from django.template import engines
from recommender.serving import recommend
from recommender.tracking import track
wsgi.get_wsgi_application(), checks.run_checks(), engines.all()
print(sorted({"numpy", "scipy", "sklearn", "xgboost", "nltk", "celery", "redis"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
