"""A product page with three lists of ten cards, as we serve it and as the peer does.

Each records the view and three impressions, and shows no product twice.
"""

from uuid import uuid4

from django.http import HttpRequest, HttpResponse
from django.template import RequestContext

from benchmarks.speed import contenders
from recommender.catalog import get_catalog
from recommender.engine.terms import Kind
from recommender.models import Event, Impression

OUR_PAGE = """{% load recommender %}<h1>{{ product.title }}</h1>
{% recommendations "similar" product=product count=10 inline=inline %}
{% recommendations "bought-together" product=product count=10 inline=inline %}
{% recommendations "for-you" count=10 inline=inline %}"""

_PEER_COOKIE = "peer_visitor"


def ours(request: HttpRequest, pk: str) -> HttpResponse:
    """The script fills the widgets in a second request, unless the address has `?inline`."""
    context = {"product": get_catalog().queryset.get(pk=pk), "inline": "inline" in request.GET}
    return HttpResponse(contenders.template(OUR_PAGE).render(RequestContext(request, context)))


def peer(request: HttpRequest, pk: str) -> HttpResponse:
    """ALS has no notion of complements, so one search for similar products supplies two of the lists."""
    catalog = get_catalog()
    product = catalog.queryset.get(pk=pk)
    visitor = request.COOKIES.get(_PEER_COOKIE) or f"benchmark:{uuid4().hex}"
    person = catalog.customer_key(request.user) if request.user.is_authenticated else visitor
    Event.objects.create(person=person, product=pk, kind=Kind.VIEW.value)

    similar = contenders.peer_similar(pk, 3 * contenders.COUNT)
    personal = contenders.peer_personal(person, 4 * contenders.COUNT)
    stocked = contenders.in_stock([*similar, *personal])
    stocked.pop(pk, None)
    html = [f"<h1>{product.title}</h1>"]
    impressions = []
    for placement, ranked in (("similar", similar), ("bought-together", similar), ("for-you", personal)):
        keys = [key for key in ranked if key in stocked][: contenders.COUNT]
        html.append(contenders.render_cards(placement, [stocked.pop(key) for key in keys]))
        impressions.append(contenders.impression(person, placement, keys))
    Impression.objects.bulk_create(impressions)

    response = HttpResponse("".join(html))
    response.set_cookie(_PEER_COOKIE, visitor)
    return response
