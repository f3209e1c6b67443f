import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections

from recommender.core import config_cache
from recommender.models import AudienceVersion, Chunk, Event, ModelVersion, Run, StoredProduct
from recommender.testing import reset
from tests.shop.catalog import ShopCatalog
from tests.shop.stock import make_history, make_products

BROWSER_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
)

# Oscar needs settings of its own, so contrib/test_oscar.py runs these folders in another process.
collect_ignore = [] if "oscar" in settings.SETTINGS_MODULE else ["oscar_shop", "forked_oscar"]

# These use no database, or run another project in a process of its own, on SQLite.
STANDALONE = [
    Path(__file__).with_name(name)
    for name in ("demo", "engine", "contrib", "test_package.py", "test_start_up.py")
]


def pytest_itemcollected(item):
    if any(map(item.path.is_relative_to, STANDALONE)):
        item.add_marker(pytest.mark.standalone)


def unavailable(what):
    """CI has every service, so there a test that lacks one fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Needs {what}.")


def chromium_path():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    return path or unavailable("Chromium on the PATH, or named by CHROMIUM")


@pytest.fixture(autouse=True)
def _clean_slate():
    """A test's database is thrown away, and what a worker remembers of it must go too."""
    cache.clear()
    reset()


@pytest.fixture
def products(db):
    return make_products()


@pytest.fixture
def sizes_sold_out():
    """The SKUs that `with_attributes` describes as having no size."""
    return set()


@pytest.fixture
def with_attributes(products, sizes_sold_out, monkeypatch):
    """Product "tea-3" comes in sizes 3 and 4, at a private margin of 0.3. Each number 9 is also on sale."""
    plain = ShopCatalog.describe

    def describe(catalog, product):
        number = int(product.sku[-1])
        sizes = [] if product.sku in sizes_sold_out else [str(number), str(number + 1)]
        attributes = {"size": sizes, "margin": number / 10, "gender": "men" if number % 2 else "women"}
        also_in = ["Sale > Last few"] if number == 9 else []
        return replace(plain(catalog, product), attributes=attributes, also_in=also_in)

    monkeypatch.setattr(ShopCatalog, "describe", describe)
    monkeypatch.setattr(ShopCatalog, "public_attributes", ["size"])


@pytest.fixture
def history(products):
    make_history(products)


@pytest.fixture
def train():
    return lambda *arguments: call_command("recommender_train", *arguments, verbosity=0)


@pytest.fixture(scope="session")
def _training_rows():
    return {}


@pytest.fixture
def trained(history, train, _training_rows):
    """The first test to ask trains for real. The others get a copy of the rows that it left."""
    if not _training_rows:
        train()
        # The audience model refers to this test's own events, so it cannot be copied.
        AudienceVersion.objects.all().delete()
        Chunk.objects.filter(name__startswith="audience-").delete()
        _training_rows.update(
            {model: list(model.objects.values()) for model in (StoredProduct, Run, ModelVersion, Chunk)}
        )
        return
    for model, rows in _training_rows.items():
        model.objects.bulk_create(model(**row) for row in rows)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(_training_rows)):
            cursor.execute(statement)
    ModelVersion.objects.update(last_event=Event.objects.latest("pk").pk)
    config_cache.touch()


@pytest.fixture
def forgiving(settings):
    """As in production: our errors are logged, not raised."""
    settings.RECOMMENDER_STRICT = False


@pytest.fixture
def back_forward_cache():
    """Playwright turns it off, because it cannot wait for a page that comes out of it."""
    return False


@pytest.fixture
def chromium(monkeypatch, back_forward_cache):
    from playwright.sync_api import sync_playwright

    path = chromium_path()
    # Playwright runs an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path,
            args=["--disable-quic", f"--user-agent={BROWSER_AGENT}"],
            ignore_default_args=["--disable-back-forward-cache"] if back_forward_cache else None,
        )
        yield browser
        browser.close()
        connections.close_all()  # inside that loop, the test had connections of its own


@pytest.fixture
def new_page(chromium):
    """Opens a browser of its own. A script error or a CSP violation in it fails the test."""
    problems = []

    def open_page(**options):
        page = chromium.new_context(**options).new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        return page

    yield open_page
    assert not problems
