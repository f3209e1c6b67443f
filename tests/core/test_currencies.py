import subprocess
import sys
from decimal import Decimal
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone, translation

from recommender.catalog import Catalog, get_catalog
from recommender.core.currencies import currency_code
from recommender.engine.terms import Kind
from recommender.models import Attribution, Event, SalesTotal
from recommender.tracking import track
from tests.helpers import events
from tests.shop.catalog import ShopCatalog
from tests.shop.models import Product


@pytest.mark.parametrize(
    ("text", "shop", "code"),
    [
        ("£", "", "GBP"),
        ("Pounds", "EUR", "GBP"),
        (" gbp ", "", "GBP"),
        ("€", "GBP", "EUR"),
        ("euros", "", "EUR"),
        ("yen", "", "JPY"),
        ("Canadian dollars", "USD", "CAD"),
        ("$", "CAD", "CAD"),
        ("$", "GBP", "USD"),
        ("kr.", "dkk", "DKK"),
        ("points", "GBP", ""),
    ],
)
def test_signs_and_names_become_codes(text, shop, code):
    assert currency_code(text, shop) == code


@pytest.mark.parametrize(
    ("language", "currency", "text"),
    [
        ("de", "EUR", "1.234,50 €"),
        ("en-gb", "GBP", "£1,234.50"),
        ("en-eu", "CHF", "CHF 1,234.50"),
        ("zh-hans", "CNY", "¥1,234.50"),
        ("en", "JPY", "¥1,234"),
        ("de", "", "1.234,50"),
        (None, "points", "1,234.50 points"),
    ],
)
def test_prices_are_written_as_the_language_does(language, currency, text):
    catalog = Catalog()
    catalog.currency = currency

    with translation.override(language):
        assert catalog.format_price(Decimal("1234.5")).replace("\N{NO-BREAK SPACE}", " ") == text


class SignCatalog(ShopCatalog):
    currency = "£"


def test_tracked_orders_are_stored_under_one_code(products, settings):
    settings.RECOMMENDER_CATALOG = f"{__name__}.SignCatalog"

    for order, currency in enumerate(["", "£", "pounds sterling", "points"]):
        track(None, "purchase", Product.objects.first(), order=order, price=1, currency=currency)

    assert get_catalog().currency == "GBP"
    assert [line.currency for line in events()] == ["GBP", "GBP", "GBP", "POINTS"]


def test_the_migration_renames_stored_currencies(db):
    for currency in ("£", "POUNDS", "GBP", "POINTS", ""):
        Event.objects.create(product="1", kind=Kind.PURCHASE, currency=currency)
        SalesTotal.objects.create(day=timezone.localdate(), currency=currency)

    migration = import_module("recommender.migrations.0003_currency_codes")
    models = {"Event": Event, "Credit": Attribution, "SalesTotal": SalesTotal}  # by their names at that time
    apps = SimpleNamespace(get_model=lambda app_label, name: models[name])
    migration.use_currency_codes(apps, SimpleNamespace(connection=connection))

    for model in (Event, SalesTotal):
        assert sorted(model.objects.values_list("currency", flat=True)) == ["", "GBP", "GBP", "GBP", "POINTS"]


def test_start_up_does_not_load_babel():
    program = "import sys, django; django.setup(); import recommender.urls; print('babel' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
