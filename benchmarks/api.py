"""The API beside the widget request, in the tests' small synthetic shop: `python -m benchmarks.api`.

DATABASE_URL chooses the server on which a throwaway database is made. REDIS_URL adds the cost of throttling.
"""

import os
import re
import socket

import django

from benchmarks.speed.timing import medians

ROOT = "/recommender/api/v1/"
JSON = "application/json"
REDIS = "django.core.cache.backends.redis.RedisCache"
ROUNDS = 300


def main() -> None:
    from django.core.management import call_command
    from django.test import Client, override_settings

    from recommender.core.runtime import worker
    from tests.shop.stock import make_history, make_products

    make_history(make_products())
    call_command("recommender_train", verbosity=0)
    browser = Client()
    browser.get("/products/tea-1/")
    page = browser.get("/", {"page": '{% recommendations "for-you" %}'}).text
    widgets = {"widgets": re.findall(r'data-recommender-widget="([^"]+)"', page), "path": "/"}
    reader, writer = (
        Client(headers={"Authorization": f"Bearer {Client().post(ROOT + 'visitors/').json()['token']}"})
        for _ in range(2)
    )
    view = {"kind": "view", "product": "tea-1"}
    reader.post(ROOT + "events/", view, JSON)
    calls = {
        "widget request": lambda _: browser.post("/recommender/widgets/", widgets, JSON).json()["widgets"],
        "list": lambda _: reader.get(ROOT + "lists/for-you/").json()["recommendations"],
        "event": lambda _: writer.post(ROOT + "events/", view, JSON).json()["stored"],
        "100 events": lambda _: writer.post(ROOT + "events/batch/", {"events": [view] * 100}, JSON).json()[
            "results"
        ],
    }
    assert all(call(0) for call in calls.values())
    times = medians(calls, range(ROUNDS))
    for name, taken in times.items():
        print(f"{name}: {taken:.2f} ms, {taken / times['widget request']:.2f} widget requests")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        with override_settings(CACHES={"default": {"BACKEND": REDIS, "LOCATION": address}}):
            hanging = {"first": lambda _: (worker.reset(), calls["list"](0)), "after": calls["list"]}
            for name, call in hanging.items():
                print(f"Redis hangs, list {name}: {medians({name: call}, range(15))[name]:.1f} ms")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    from django.conf import settings
    from django.test.utils import setup_databases, teardown_databases

    settings.RECOMMENDER_RATES = {"person": 10**9, "address": 10**9}
    if url := os.environ.get("REDIS_URL"):
        settings.CACHES = {"default": {"BACKEND": REDIS, "LOCATION": url}}
    django.setup()
    databases = setup_databases(verbosity=0, interactive=False)
    try:
        main()
    finally:
        teardown_databases(databases, verbosity=0)
