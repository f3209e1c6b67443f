"""Fills a made-up shop by using the first release, and saves its tables for `test_first_release.py`.

The dump stands for what shops have stored, so it is never made again with later code. This script ran from
the root of a checkout of commit 396e2b4, whose modules it imports:

    uv run python - FOLDER < make_dump.py

It writes two files to the folder. `rows.json.gz` holds every row of the app's tables, and the users.
`outside.json` holds what lives outside the database, such as cookies and tokens, and what the release showed.
"""

import gzip
import json
import os
import re
import sys
from datetime import timedelta
from io import StringIO
from pathlib import Path
from tempfile import mkdtemp

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

# ruff: noqa: E402
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import F
from django.template import Context, Template
from django.test import Client
from django.utils import timezone

from recommender import models, privacy
from recommender.experiments import lifecycle
from recommender.experiments.reports import refresh_reports
from recommender.tracking import track
from tests.helpers import COOKIE, links, load_widgets, shown
from tests.shop.stock import make_history, make_products

API = "/recommender/api/v1/"
IMPORTS = "/admin/recommender/import/"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0"
FOR_YOU = '{% recommendations "for-you" count=4 %}'


def days_ago(days):
    return f"{timezone.now() - timedelta(days=days):%Y-%m-%d} 12:00:00"


# Each has the command's options and the file's text.
FILES = {
    "orders": (
        [],
        "Order ID,Order Date,Customer ID,Customer Email,SKU,Quantity,Price\n"
        f"900,{days_ago(40)},41,Erin@example.com,tea-1,3,10\n"
        f"901,{days_ago(39)},42,finn@example.com,bike-1,1,10\n"
        f"902,{days_ago(38)},,Gus@example.com,paint-1,1,10\n"
        f"903,{days_ago(37)},,hana@example.com,paint-2,1,15\n"
        f"904,{days_ago(20)},41,Erin@example.com,tea-1,-1,10\n",
    ),
    "accounts": (
        ["--users", "email"],
        "Order ID,Order Date,Customer ID,Customer Email,SKU,Quantity,Price\n"
        f"910,{days_ago(50)},77,Ann@example.com,garden-1,1,10\n"
        f"911,{days_ago(49)},78,ivy@example.com,garden-2,1,15\n",
    ),
    "old-reviews": ([], f"customer_id,product_id,rating,review,timestamp\n41,tea-1,2,Weak,{days_ago(30)}\n"),
    "reviews": (
        [],
        f"customer_id,product_id,rating,review,timestamp\n41,tea-1,5,Très bon ☕,{days_ago(10)}\n",
    ),
}
UPLOADED = (
    "Order ID,Order Date,Customer ID,Customer Email,SKU,Quantity,Price\n"
    f"920,{days_ago(15)},43,jo@example.com,bike-2,1,15\n"
    f"921,{days_ago(15)},43,jo@example.com,no-such-sku,1,15\n"
)
WAITING = f"Order ID,Order Date,Customer Email,SKU,Quantity\n930,{days_ago(5)},kim@example.com,bike-3,1\n"


def command(*words, **options):
    return call_command(*words, stdout=StringIO(), **options)


def browser():
    return Client(headers={"User-Agent": FIREFOX})


def post(path, token="", **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return browser().post(API + path, body, "application/json", headers=headers).json()


def import_files(owner):
    for name, (options, text) in FILES.items():
        path = Path(mkdtemp(), f"{name}.csv")
        path.write_text(text)
        command("recommender_import", str(path), *options)
    owner.post(f"{IMPORTS}add/", {"file": SimpleUploadedFile("uploaded.csv", UPLOADED.encode())})
    owner.post(f"{IMPORTS}{models.Import.objects.first().pk}/check/", {"import": ""})
    owner.post(f"{IMPORTS}add/", {"file": SimpleUploadedFile("waiting.csv", WAITING.encode())})


def steer(products):
    models.Preferences.objects.update(attribution_days=14)
    models.Placement.objects.create(slug="footer", title="Our picks", count=3)
    rules = models.Rule.objects
    rules.create(action="block", product=products["tea-2"].pk)
    rules.create(action="pin", product=products["paint-9"].pk, placement_id=placement_id("footer"))
    rules.create(action="block", category="Garden", placement_id=placement_id("trending"))
    rules.create(action="price", max_price=30, placement_id=placement_id("trending"))


def placement_id(slug):
    return models.Placement.objects.get(slug=slug).pk


def sell_through_a_widget():
    """Ann comes as a guest, follows a recommendation, buys it and signs in. It is dated three days back."""
    ann = browser()
    ann.get("/products/tea-0/")
    (html,) = load_widgets(ann, page='{% recommendations "footer" %}')
    ann.get(links(html)[0])
    ann.post(f"/act/cart/{shown(html)[0]}/")
    ann.post("/checkout/5000/", {"sku": shown(html)[0]})
    ann.get("/login/ann/")
    ann.get("/products/tea-4/")
    recent = timezone.now() - timedelta(hours=1)
    for model in (models.Event, models.Impression, models.Click):
        model.objects.filter(time__gte=recent).update(time=F("time") - timedelta(days=3))
    models.Bookmark.objects.all().delete()  # so that the totals are counted from the beginning


def run_tests():
    """Returns the cookie of a guest in each arm of the split test, by whether it shows a widget."""
    lifecycle.start(lifecycle.create("Spring", ["for-you"], salt="fixed"))
    lifecycle.start(lifecycle.create("Mixed", ["discover"], method="interleaved"))
    cookies = {}
    for _ in range(12):
        guest = browser()
        guest.get("/products/bike-0/")
        html, _ = load_widgets(guest, page=FOR_YOU + '{% recommendations "discover" %}')
        cookies["widget" if html else "control"] = guest.cookies[COOKIE].value
    refresh_reports()
    return cookies


def hand_out(products):
    """Returns what browsers, e-mails, caches and other servers hold."""
    guest = browser()
    guest.get("/products/garden-3/")
    page = guest.get("/", {"page": '{% recommendations "recently-viewed" count=1 %}'}).text
    mail = (
        '{% load recommender %}{% recommendations "footer" customer="user:1" base_url="http://testserver" %}'
    )
    key = command("recommender_api_key", "storefront", grant=["act_for_customers", "view_salestotal"])
    guest_token = post("visitors/")["token"]
    post("events/", guest_token, kind="view", product="paint-3", idempotency_key="once")
    return {
        "guest_cookie": guest.cookies[COOKIE].value,
        "placeholder": re.search(r'data-recommender-widget="([^"]+)"', page)[1],
        "click_link": links(Template(mail).render(Context()))[0],
        "api_key": key,
        "guest_token": guest_token,
        "customer_token": post("tokens/", key, customer="user:1")["token"],
    }


def rows_of(model):
    """Each value is text, as Django's serializers write it, or plain JSON."""
    rows = []
    for instance in model._base_manager.order_by("pk"):
        row = {}
        for field in model._meta.concrete_fields:
            value = field.value_from_object(instance)
            row[field.attname] = None if value is None else field.value_to_string(instance)
        rows.append(row)
    assert rows, f"{model} has no rows"
    return rows


def main(folder):
    command("migrate", run_syncdb=True)
    products = make_products()
    make_history(products)
    for name in ("ann", "ivy", "obi", "storefront"):
        User.objects.create_user(name, f"{name}@example.com")
    owner = browser()
    owner.force_login(User.objects.create_superuser("owner"))

    import_files(owner)
    track(None, "rating", products["bike-5"], customer="user:3", rating=4, review="Solid")
    privacy.set_objection("user:3", True)
    privacy.forget("42")
    privacy.forget("hana@example.com")
    User.objects.get(username="ivy").delete()
    steer(products)
    command("recommender_train")
    command("recommender_evaluate", algorithm=["trending"])
    sell_through_a_widget()
    arm_cookies = run_tests()
    outside = hand_out(products)
    command("recommender_tick")
    models.StaleDay.note([timezone.now() - timedelta(days=3)])
    models.Lock.objects.create(name="import", holder="gone:1", expires=timezone.now() - timedelta(hours=1))

    tables = [*apps.get_app_config("recommender").get_models(include_auto_created=True), User]
    rows = {model._meta.label: rows_of(model) for model in tables if not model._meta.proxy}
    (folder / "rows.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode(), mtime=0))

    period = {"start": days_ago(6)[:10], "end": days_ago(1)[:10]}
    metrics = browser().get(
        f"{API}metrics/", period, headers={"Authorization": f"Bearer {outside['api_key']}"}
    )
    outside |= {
        "made": timezone.now().isoformat(),
        "arm_cookies": arm_cookies,
        "files": FILES,
        "metrics": {"period": period, "total": metrics.json()["total"]},
        "exports": {key: privacy.export_person(key) for key in ("user:1", "user:3", "41", "gus@example.com")},
    }
    (folder / "outside.json").write_text(json.dumps(outside, indent=1, ensure_ascii=False) + "\n")


main(Path(sys.argv[1]))
