"""What `{% recommendations %}` does, in any template language."""

from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recommender.serving.asks import MAX_CONTEXT, context_keys
from recommender.serving.shoppers import Shopper
from recommender.serving.widgets import NOTHING, Widget, render_widgets
from recommender.shield import shield
from recommender.visitors import Visit


def recommendations(
    placement: str,
    *,
    request: HttpRequest | None = None,
    product: Any = None,
    products: Any = (),
    count: Any = None,
    category: object = "",
    template: str = "",
    inline: bool = False,
    customer: Any = None,
    base_url: str = "",
    nonce: object = None,
) -> SafeString:
    """A placeholder that the script fills or, with `inline` or a `customer`, the widget itself.

    Call it under a `shield`.
    """
    context = context_keys([product, *(products or ())])[:MAX_CONTEXT]
    wanted = None if count in (None, "") else int(count)
    widget = Widget(str(placement), context, wanted, str(category or ""), str(template))
    if not inline and not customer:
        html = format_html('<div data-recommender-widget="{}" hidden></div>', widget.signed())
    else:
        shown = Visit.of(request).shown if request is not None else set()
        (html,) = render_widgets([widget], Shopper.of(request, customer, identify=True), shown, base_url)
    # An e-mail runs no script and loads no style sheet.
    return html if base_url or (customer and request is None) else assets(request, nonce) + html


def assets(request: HttpRequest | None = None, nonce: object = None) -> SafeString:
    """They go with every widget, since a cached fragment may be the only one on its page."""
    with shield("link the widgets' script"):
        # Django's and django-csp's nonces are lazy, and false until they have been read.
        nonce = getattr(request, "csp_nonce", None) if nonce is None else nonce
        return format_html(
            '<link rel="stylesheet" href="{0}"{3}>'
            '<script defer src="{1}" data-recommender-url="{2}"{3}></script>',
            static("recommender/widget.css"),
            static("recommender/widget.js"),
            reverse("recommender:widgets"),
            "" if nonce is None else format_html(' nonce="{}"', nonce),
        )
    return NOTHING
