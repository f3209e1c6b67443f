"""No cached fragment shows one person's list to the next."""

import pytest
from django.template import RequestContext, Template
from django.template.backends.jinja2 import Jinja2
from jinja2 import nodes
from jinja2.ext import Extension

from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import skus

VIEWED = {"ann": "Tea box", "bob": "Bike box"}


@pytest.fixture
def requests(rf, products, django_user_model):
    """Ann's and Bob's, each of whom has viewed one product."""
    found = {}
    for name, sku in {"ann": "tea-1", "bob": "bike-1"}.items():
        found[name] = rf.get("/")
        found[name].user = django_user_model.objects.create(username=name)
        track(None, "view", products[sku], customer=found[name].user)
    return found


def render(request, vary_on, options, **context):
    tag = f'{{% recommendations "recently-viewed" {options} %}}'
    source = f"{{% load cache recommender %}}{{% cache 60 box {vary_on} %}}{tag}{{% endcache %}}"
    return Template(source).render(RequestContext(request, context))


@pytest.mark.parametrize("options", ["customer=user", "inline=True", "customer=user inline=True"])
@pytest.mark.parametrize("vary_on", ["", "user.is_authenticated", "user.last_name", "product.pk"])
def test_the_visitors_own_list_becomes_a_placeholder(requests, options, vary_on):
    product = {"pk": requests["ann"].user.pk}

    for request in requests.values():
        html = render(request, vary_on, options, product=product)

        assert "data-recommender-widget" in html
        assert "Tea box" not in html


@pytest.mark.parametrize("options", ["customer=ann", 'customer=ann base_url="https://shop.example"'])
def test_another_customers_list_is_not_personal(requests, options):
    html = render(requests["bob"], "user.pk", options, ann=requests["ann"].user)

    assert "Tea box" not in html
    assert "data-recommender-widget" not in html


@pytest.mark.parametrize("vary_on", ["user", "user.pk", "request.user.id", "1 user.username"])
def test_a_fragment_that_varies_on_the_customer_holds_their_list(requests, vary_on):
    for name, request in requests.items():
        assert VIEWED[name] in render(request, vary_on, "customer=user")


def test_guests_do_not_share_a_fragment_that_varies_on_the_user(client, products):
    client.get("/products/tea-1/")

    assert "Tea box" not in render(client.get("/").wsgi_request, "user", "customer=user")


def test_a_list_that_the_shops_own_tag_asks_for_is_not_personal(requests):
    context = RequestContext(requests["ann"])
    context["own"] = lambda: skus(recommend("recently-viewed", request=requests["ann"]))
    template = Template("{% load cache %}{{ own|length }} {% cache 60 box %}{{ own|length }}{% endcache %}")

    assert template.render(context) == "1 0"


class FragmentCacheExtension(Extension):
    """Jinja2 has no cache tag of its own. Extensions add one as a call block."""

    tags = {"cache"}

    def parse(self, parser):
        next(parser.stream)
        body = parser.parse_statements(["name:endcache"], drop_needle=True)
        return nodes.CallBlock(self.call_method("fetch"), [], [], body)

    def fetch(self, caller):
        return caller()


def test_a_jinja2_fragment_gets_a_placeholder(requests):
    options = {"extensions": ["recommender.jinja2.RecommenderExtension", FragmentCacheExtension]}
    engine = Jinja2({"NAME": "jinja2", "DIRS": [], "APP_DIRS": False, "OPTIONS": options})
    tag = '{{ recommendations("recently-viewed", customer=request.user) }}'

    cached = engine.from_string("{% cache %}" + tag + "{% endcache %}").render({}, requests["ann"])

    assert "data-recommender-widget" in cached
    assert "Tea box" not in cached
    assert "Tea box" in engine.from_string(tag).render({}, requests["ann"])
