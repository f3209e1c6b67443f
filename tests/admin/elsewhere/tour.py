"""Works in the shop's own admin site, and then follows its links. It fails on the first that is broken."""

import re
from html import unescape

import django
from django.core.management import call_command
from django.test import Client


def tour():
    from django.contrib.auth.models import User

    from tests.shop.stock import make_history, make_products

    products, client = make_products(), Client()
    make_history(products)
    call_command("recommender_train", "--algorithm", "trending", verbosity=0)
    client.force_login(User.objects.create_superuser("owner"))
    for path, data in {
        "rule/add/": {"action": "pin", "product_search": "tea-1", "enabled": "on"},
        "preferences/switch/": {"name": "widgets_on", "state": "off"},
        "event/customer/erase/?customer=c1": {},
    }.items():
        assert client.post(f"/office/recommender/{path}", data).url.startswith("/office/")

    waiting, visited = ["/office/", "/office/recommender/rule/?q=tea"], set()
    while waiting:
        response = client.get(link := waiting.pop())
        assert response.status_code == 200, link
        # Django itself links the front page's recent actions to the default site.
        assert link == "/office/" or '"/admin/' not in response.text, link
        for found in re.findall(r'href="(/office/recommender/[^"]*)"', response.text):
            if (kind := re.sub(r"\d+|=.*", "", found)) not in visited:
                visited.add(kind)
                waiting.append(unescape(found))
    assert len(visited) > 20


if __name__ == "__main__":
    django.setup()
    for alias in ("default", "ours"):
        call_command("migrate", database=alias, run_syncdb=True, verbosity=0)
    tour()
