import re
from html import unescape

from recommender.engine.terms import Kind
from recommender.models import Event, ServedPage

COOKIE = "recommender_visitor"


def skus(recommendations):
    return [recommendation.product.sku for recommendation in recommendations]


def events(kind=None, **where):
    if kind:
        where["kind"] = Kind[kind.upper()]
    return list(Event.objects.filter(**where).order_by("pk"))


def impressions(**where):
    """The stored lists that have these values, oldest first."""
    return [one for one in ServedPage.objects.impressions() if where.items() <= vars(one).items()]


def the_impression(**where):
    (impression,) = impressions(**where)
    return impression


def load_widgets(client, url="/", page=None, headers=None, **report):
    """Does what a browser does: gets a page, and has its placeholders filled. Returns each one's HTML."""
    content = client.get(url, {"page": page} if page else None, headers=headers).text
    signed = re.findall(r'data-recommender-widget="([^"]+)"', content)
    body = {"widgets": signed, "path": url.partition("?")[0], "arrived": True, **report}
    response = client.post("/recommender/widgets/", body, content_type="application/json", headers=headers)
    return response.json()["widgets"]


def links(html):
    return [unescape(link) for link in re.findall(r'<a [^>]*href="([^"]+)"', html)]


def shown(html):
    """The slugs of a widget's products, which in the test shop are their SKUs."""
    return [link.split("/")[2] for link in links(html)]


def range_of(recommendations):
    return {sku.partition("-")[0] for sku in skus(recommendations)}
