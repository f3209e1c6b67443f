import pytest
from django.core import checks

EXTENDS = '{% extends "oscar/catalogue/detail.html" %}{% load recommender %}'
LAYOUT = '{% extends "oscar/layout.html" %}{% load recommender %}'
WIDGET = '{% recommendations "similar" product=product %}'


def content(body):
    return "{% block content %}" + body + "{% endblock %}"


@pytest.mark.parametrize(
    ("source", "has_widget"),
    [
        (EXTENDS + "{% block title %}Ours{% endblock %}", True),
        (EXTENDS + content("{% block extra %}{% endblock %}{{ block.super }}"), True),
        (EXTENDS + content("{% block product_gallery %}{{ block.super }}{% endblock %}"), False),
        (LAYOUT + content("Ours"), False),
        (LAYOUT + content(WIDGET), True),
        (LAYOUT + content('{% include "strip.html" %}'), True),
    ],
)
def test_a_theme_is_warned_exactly_when_its_product_page_has_no_widget(
    client, shelf, settings, tmp_path, source, has_widget
):
    (tmp_path / "oscar/catalogue").mkdir(parents=True)
    (tmp_path / "oscar/catalogue/detail.html").write_text(source)
    (tmp_path / "strip.html").write_text("{% load recommender %}" + WIDGET)
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]

    page = client.get(shelf["Mug"].get_absolute_url()).text
    ids = [message.id for message in checks.run_checks(tags=["recommender"])]

    assert ("data-recommender-widget" in page) == has_widget
    assert ("recommender.W021" in ids) != has_widget
