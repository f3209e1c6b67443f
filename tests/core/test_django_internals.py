from django.template import Context, Template

from recommender.core.django_internals import VaryOn, enclosing_fragment_caches


def test_fragment_caches_are_found_with_what_they_vary_on():
    found = []
    shop = {"name": "Fern"}
    context = Context({"shop": shop, "probe": lambda: found.append(list(enclosing_fragment_caches()))})
    source = """{% load cache %}{{ probe }}
    {% cache 1 outer %}{% cache 1 inner shop.name 1.5 missing.pk %}{{ probe }}{% endcache %}{% endcache %}"""

    Template(source).render(context)

    assert found == [[], [[VaryOn("Fern", shop, "name"), VaryOn(1.5), VaryOn("")], []]]
