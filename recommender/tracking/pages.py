"""What a page tells us: a view, how it was reached, a click, the time spent and the widgets seen."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import db_timeout
from recommender.core.errors import log_errors
from recommender.engine.terms import Kind, Route
from recommender.identity import click_tokens
from recommender.identity.visitors import Visit
from recommender.models import Click, Event, ServedPage
from recommender.models.events import is_kind
from recommender.models.placements import LISTING

MAX_READING_SECONDS = 1800

_SEARCH_PAGE = re.compile(r"/search\b|[?&](?:q|s|query|search|keywords?)=[^&]", re.IGNORECASE)
_SEARCH_ENGINE = re.compile(r"(?:^|\.)(?:google|bing|duckduckgo|yahoo|ecosia|yandex|baidu|naver|qwant)\.")


def page_rows(
    visit: Visit, product: str, referrer: str, token: str, clicked: datetime | None = None
) -> Iterator[Model]:
    """Yields the view of the page's product, if it has one, and the click that led to it, if any did."""
    slot = click_tokens.read(token)
    if not product and not slot:
        return
    person = visit.identify()
    if not person:
        return
    click = None
    if slot:
        with log_errors("read the list that was clicked"):
            click = click_row(person, *slot)
    if product:
        route = Route.WIDGET if slot and is_from_widget(click) else _route(referrer, visit.request.get_host())
        yield Event(person=person, product=product, kind=Kind.VIEW.value, route=route.value)
    if click:
        click.time = clicked or click.time
        yield click


def click_row(person: str, impression: UUID, position: int) -> Click | None:
    """Returns an unsaved click on a position in a list, or None if that list is not stored."""
    with db_timeout():
        served = ServedPage.objects.find_impression(impression)
    if served is None:
        return None
    return Click(
        impression=impression,
        position=position,
        person=person,
        product=served.products[position],
        placement=served.placement,
        algorithm=served.algorithm,
    )


def is_from_widget(click: Click | None) -> bool:
    """Whether a link with a token was a widget's, and not on a category or search page that `rank` ordered.

    `click` is None if the link's list is not stored.
    """
    return click is None or click.placement != LISTING


def _route(referrer: str, own_host: str) -> Route:
    try:
        host = urlsplit(referrer).netloc
    except ValueError:
        return Route.DIRECT
    if host == own_host:
        return Route.SEARCH if _SEARCH_PAGE.search(referrer) else Route.BROWSING
    return Route.SEARCH if _SEARCH_ENGINE.search(host) else Route.DIRECT


def record_reading_time(person: str, product: str, seconds: float) -> None:
    """Sets the latest view's reading time. `seconds` is the total so far, so a report may come twice."""
    recent = timezone.now() - timedelta(days=1)
    views = Event.objects.filter(is_kind(Kind.VIEW.value), person=person, product=product, time__gte=recent)
    seconds = min(seconds, MAX_READING_SECONDS)
    if latest := views.order_by("-time", "-pk").values_list("pk", flat=True).first():
        Event.objects.filter(pk=latest, seconds__lt=seconds).update(seconds=seconds)


def mark_seen(person: str, impressions: Iterable[UUID]) -> None:
    ServedPage.objects.filter(person=person).mark_seen(impressions)
