"""For a shop's own tests."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Model
from django.test import Client
from django.urls import reverse

from recommender.core.products import parent_key
from recommender.core.runtime import worker
from recommender.models import Placement, Rule
from recommender.serving.widgets import placeholder
from recommender.tracking import backlog


def reset() -> None:
    """Makes this process forget what it has read from the database. Call it between tests."""
    worker.reset()
    backlog.clear()


@contextmanager
def recommending(placement: str, products: Iterable[Model]) -> Iterator[None]:
    """Puts these products first in a placement's lists, with no history and no training."""
    slot = Placement.objects.get(slug=placement)
    pins = [slot.rules.create(action=Rule.Action.PIN, product=parent_key(product)) for product in products]
    try:
        yield
    finally:
        for pin in pins:
            pin.delete()


def widgets_on(client: Client, response: Any) -> dict[str, str]:
    """Fills a page's placeholders as a browser would, and returns the HTML by placement."""
    signed = re.findall(r'data-recommender-widget="([^"]+)"', response.content.decode())
    body = {"widgets": signed, "path": response.wsgi_request.path, "arrived": True}
    answer = client.post(reverse("recommender:widgets"), body, "application/json").json()
    if answer["new"]:
        client.post(reverse("recommender:attention"), {}, "application/json")  # sends the new cookie back
    filled = answer["widgets"]
    widgets = {}
    for text, html in zip(signed, filled, strict=True):
        options, _language = placeholder.read(text)
        widgets[options["placement"]] = html
    return widgets
