"""What a shop's own widget template is given."""

import json
import re
from decimal import Decimal
from html import unescape

import pytest
from django.core import signing
from django.template import Context, Template
from django.utils.html import strip_tags
from django.utils.translation import gettext_lazy

from recommender.serving.errors import InvalidRequestError
from tests.helpers import load_widgets

pytestmark = pytest.mark.usefixtures("products")


@pytest.fixture
def own_template(settings, tmp_path):
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    return (tmp_path / "own.html").write_text


def render(options, **context):
    tag = f'{{% load recommender %}}{{% recommendations "for-you" {options} %}}'
    return Template(tag).render(Context(context))


def placeholder_in(html):
    return re.search(r'data-recommender-widget="([^"]+)"', html)[1]


def fill(client, html):
    (filled,) = load_widgets(client, widgets=[placeholder_in(html)])
    return strip_tags(filled)


def test_it_gets_the_tags_product_or_else_the_pages_even_if_sold_out(client, products, own_template):
    own_template("About {{ product.sku|default:'nothing' }}")
    products["tea-1"].in_stock = False
    products["tea-1"].save()
    tag = '{% recommendations "for-you" template="own.html" %}'

    assert fill(client, render('template="own.html" product=one', one=products["tea-1"])) == "About tea-1"
    assert strip_tags(load_widgets(client, "/products/tea-2/", tag)[0]) == "About tea-2"
    assert strip_tags(load_widgets(client, "/", tag)[0]) == "About nothing"


def test_variables_come_through_a_placeholder_as_they_do_inline(client, products, own_template):
    own_template(
        "{{ text }}|{{ literal }}|{{ lazy }}|{{ price|add:1 }}|{{ nested.items.0.title }}|{{ flag }}"
    )
    values = {
        "text": "<b>secret</b>",
        "lazy": gettext_lazy("Was"),
        "price": Decimal(2),
        "nested": {"items": [products["tea-1"]]},
    }
    options = 'template="own.html" literal="&amp;" flag=True ' + " ".join(f"{name}={name}" for name in values)

    html = render(options, **values)

    expected = "&lt;b&gt;secret&lt;/b&gt;|&amp;|Was|3|Tea box|True"
    assert fill(client, html) == strip_tags(render(f"{options} inline=True", **values)) == expected
    assert b"secret" not in signing.b64_decode(placeholder_in(html).split(":")[0].encode())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("cuont=4", "no option 'cuont'"),
        ('layout="slider"', "no layout 'slider'"),
        ('template="own.html" thing=thing', "variable 'thing'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InvalidRequestError, match=message):
        render(options, thing=object())


def test_a_price_that_the_template_withholds_is_not_in_the_analytics_data(own_template):
    own_template("{% for card in recommendations %}{{ card.title }}{% endfor %}")

    html = render('template="own.html" inline=True')

    described = json.loads(unescape(re.search(r'data-recommender-analytics="([^"]+)"', html)[1]))
    assert {"price" in item for item in described["items"]} == {False}
