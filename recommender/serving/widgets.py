"""What a page's placeholders ask for, and the widgets that take their places."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Self

from django.core import signing
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from recommender.core.errors import log_errors
from recommender.serving.asks import Ask
from recommender.serving.impressions import serve
from recommender.serving.markup import render_list
from recommender.serving.shoppers import Shopper

NOTHING = SafeString("")

_SALT = "recommender.widget"


@dataclass(frozen=True)
class Widget:
    """What a template asked for. It says nothing of the visitor, so a page that holds it can be cached."""

    placement: str
    context: Sequence[str] = ()
    count: int | None = None
    category: str = ""
    template: str = ""
    language: str = field(default_factory=lambda: get_language() or "")

    def signed(self) -> str:
        """Signed, so that a browser cannot name a template or a count of its own."""
        return signing.Signer(salt=_SALT).sign_object(astuple(self))

    @classmethod
    def from_signed(cls, text: str) -> Self:
        return cls(*signing.Signer(salt=_SALT).unsign_object(text))


def render_widgets(
    widgets: Sequence[Widget], shopper: Shopper, shown: set[str], base_url: str = ""
) -> list[SafeString]:
    """The HTML of each, or nothing for one that is empty or fails. Their products are added to `shown`."""
    asks, html = {}, [NOTHING] * len(widgets)
    for position, widget in enumerate(widgets):
        with log_errors(f"prepare the widget {widget.placement!r}"):
            asks[position] = Ask.of(widget.placement, widget.context, widget.count, widget.category)
    with log_errors("make a page's lists"):
        for position, served in zip(asks, serve(list(asks.values()), shopper, shown), strict=True):
            shown.update(served.made.ask.context, (card.key for card in served.made.cards))
            if served.made.cards:
                with log_errors(f"render the widget {widgets[position].placement!r}"):
                    html[position] = render_list(
                        served, widgets[position].template, shopper.request, base_url
                    )
    return html
