"""The first release's templates for Oscar showed four products, whatever the placements said."""

from importlib import import_module

from django.apps import apps

from recommender.models import Placement
from tests.admin.pages import placement_url
from tests.admin.test_what_shoppers_get import form_values
from tests.helpers import load_widgets, shown

upgrade = import_module("recommender.contrib.oscar.migrations.0001_keep_four_products")


def test_an_upgrade_keeps_four_products_unless_the_owner_set_a_number(trained, client, admin_client):
    for slug, count in (("cart", 6), ("trending", 6), ("trending", 10)):
        form = form_values(admin_client.get(placement_url(slug))) | {"count": count}
        assert admin_client.post(placement_url(slug), form).status_code == 302

    upgrade.keep_four_products(apps, None)

    counts = dict(Placement.objects.values_list("slug", "count"))
    assert [counts[slug] for slug in ("similar", "cart", "trending", "discover")] == [4, 6, 10, 10]
    (html,) = load_widgets(client, page='{% recommendations "for-you" %}')
    assert len(shown(html)) == 4
