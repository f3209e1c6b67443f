import re

import pytest
from django.db import connection
from django.template import Context, RequestContext, Template
from django.test.utils import CaptureQueriesContext

from recommender.models import Click
from recommender.tracking import track
from tests.helpers import links, load_widgets, shown, the_impression
from tests.shop.models import Product

pytestmark = pytest.mark.usefixtures("products")

INLINE = '{% recommendations "recently-viewed" inline=True %}'
THREE = """{% recommendations "similar" product=product %}{% recommendations "for-you" %}
{% recommendations "trending" %}"""


def render(source, **context):
    return Template("{% load recommender %}" + source).render(Context(context))


def test_no_product_is_twice_on_a_page_nor_the_pages_own(client, trained):
    found = [sku for html in load_widgets(client, "/products/tea-0/", THREE) for sku in shown(html)]

    assert len(set(found)) == len(found) == 30
    assert "tea-0" not in found


def test_the_same_holds_for_inline_widgets(client, trained):
    found = shown(client.get("/products/tea-0/", {"page": THREE.replace(" %}", " inline=True %}")}).text)

    assert len(set(found)) == len(found) == 30
    assert "tea-0" not in found


def test_queries_grow_neither_with_the_count_nor_with_the_widgets(client, trained):
    def queries(page):
        load_widgets(client, page=page)
        with CaptureQueriesContext(connection) as captured:
            load_widgets(client, page=page)
        return sum(
            bool(re.search("SELECT|INSERT", one["sql"])) and "prefer" not in one["sql"] for one in captured
        )

    client.get("/products/tea-0/")

    assert queries('{% recommendations "for-you" count=2 %}') == 3
    assert queries('{% recommendations "for-you" count=20 %}') == 3
    assert queries(THREE) == 3


def test_a_placeholder_is_the_same_for_everyone(client):
    stranger = client.get("/").text
    client.get("/login/ann/")
    client.get("/products/tea-1/")

    assert client.get("/").text == stranger


def test_an_inline_list_is_never_cached_for_someone_else(client):
    page = {"page": INLINE}
    client.get("/products/tea-1/")

    response = client.get("/cached/", page)

    assert shown(response.text) == ["tea-1"]
    assert "private" in response["Cache-Control"]
    assert shown(type(client)().get("/cached/", page).text) == []


@pytest.mark.parametrize("inner", [INLINE, "{% include included %}"])
def test_an_inline_list_in_a_cached_fragment_becomes_a_placeholder(client, inner):
    client.get("/products/tea-1/")
    request = client.get("/").wsgi_request
    context = RequestContext(request, {"included": Template("{% load recommender %}" + INLINE)})

    def render(body):
        return Template("{% load cache recommender %}" + body).render(context)

    cached = render(f"{{% cache 60 box {len(inner)} %}}{inner}{{% endcache %}}")
    assert shown(cached) == []
    assert "data-recommender-widget" in cached
    assert shown(render(inner)) == ["tea-1"]


def test_titles_stay_text(client):
    Product.objects.update(title='<img src=x onerror="alert(1)">')

    html = load_widgets(client)[0]

    assert "<img" not in html
    assert "&lt;img" in html


def test_a_shops_own_template(client, settings):
    own = {"strip.html": '{% for r in recommendations %}<a href="{{ r.url }}">{{ r.price }}</a>{% endfor %}'}
    options = {"loaders": [("django.template.loaders.locmem.Loader", own)]}
    settings.TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": options}]

    (html,) = load_widgets(client, page='{% recommendations "trending" count=1 template="strip.html" %}')

    assert ">£50.00</a>" in html
    assert "?rec=" in html


def test_an_email_has_absolute_links_whose_clicks_count(client, products):
    track(None, "view", products["tea-1"], customer="ann")

    html = render('{% recommendations "recently-viewed" customer="ann" base_url="http://testserver" %}')
    (link,) = links(html)
    client.get(link)

    assert link.startswith("http://testserver/products/tea-1/?rec=")
    assert "<script" not in html
    assert Click.objects.get().impression == the_impression(person="ann").pk


def test_the_script_carries_the_pages_nonce():
    assert render('{% recommendations "for-you" %}', csp_nonce="abc").count('nonce="abc"') == 2


@pytest.mark.parametrize(
    "tag",
    [
        '"nowhere"',
        '"for-you" count="many"',
        '"for-you" colour=1',
        '"for-you" template="missing.html"',
        '"cart" products="no key"',
    ],
)
def test_a_broken_widget_spares_the_page_and_the_other_widgets(client, forgiving, caplog, tag):
    page = f'{{% recommendations {tag} %}}{{% recommendations "trending" %}}'

    assert len(shown(load_widgets(client, page=page)[-1])) == 10
    assert len(shown(client.get("/", {"page": page.replace(" %}", " inline=True %}")}).text)) == 10
    assert "Could not" in caplog.text
