from django.db import router
from django.template import Context, Template

from recommender.core.django_internals import VaryOn, enclosing_fragment_caches, prepend_database_router
from tests.shop.models import Product


def test_fragment_caches_are_found_with_what_they_vary_on():
    found = []
    shop = {"name": "Fern"}
    context = Context({"shop": shop, "probe": lambda: found.append(list(enclosing_fragment_caches()))})
    source = """{% load cache %}{{ probe }}
    {% cache 1 outer %}{% cache 1 inner shop.name 1.5 missing.pk %}{{ probe }}{% endcache %}{% endcache %}"""

    Template(source).render(context)

    assert found == [[], [[VaryOn("Fern", shop, "name"), VaryOn(1.5), VaryOn("")], []]]


def test_a_prepended_router_is_asked_before_the_shops(settings):
    class First:
        def db_for_read(self, model, **hints):
            return "first"

    settings.DATABASE_ROUTERS = ["tests.production.site.routers.ReplicaRouter"]
    assert router.db_for_read(Product) == "replica"

    prepend_database_router(First())

    assert (router.db_for_read(Product), router.db_for_write(Product)) == ("first", "default")
