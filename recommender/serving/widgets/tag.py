"""What `{% recommendations %}` does, in any template language."""

from collections.abc import Hashable
from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import get_script_prefix, get_urlconf, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from recommender.core.errors import log_errors
from recommender.core.runtime import worker
from recommender.identity.access import is_for_members
from recommender.identity.visitors import Visit, customer_key
from recommender.serving.errors import InvalidRequestError
from recommender.serving.fragment_caches import is_in_shared_fragment
from recommender.serving.request import context_keys, excluded_keys, parse_count
from recommender.serving.shopper import Shopper
from recommender.serving.where import parse_categories, parse_where
from recommender.serving.widgets import placeholder
from recommender.serving.widgets.display import Display
from recommender.serving.widgets.html import NOTHING, render_widgets

EMAIL_TEMPLATE = "recommender/email.html"

_ADDRESS_SECONDS = 60  # some storages give static files an address that expires


def recommendations(
    placement: str, request: HttpRequest | None, nonce: object, options: dict[str, Any]
) -> SafeString:
    """Returns a placeholder that the script fills or, with `inline` or a `customer`, the widget itself."""
    with log_errors(f"show the widget {placement!r}"):
        return _show(placement, request, nonce, **options)
    return NOTHING


def _show(
    placement: str,
    request: HttpRequest | None,
    nonce: object,
    *,
    product: Any = None,
    products: Any = (),
    count: Any = None,
    category: Any = "",
    where: Any = None,
    exclude: Any = (),
    template: str = "",
    inline: bool = False,
    customer: Any = None,
    base_url: str = "",
    layout: str = "grid",
    add_to_cart: bool = False,
    show_more: bool = False,
    **variables: Any,
) -> SafeString:
    if variables and not template:
        raise InvalidRequestError(
            f"There is no option {min(variables)!r}. Variables of your own need a `template` of your own."
        )
    if base_url and not template:
        template = EMAIL_TEMPLATE
    context = context_keys(product, products)
    for_members = is_for_members(request)
    display = Display(
        layout=str(layout or "grid"),
        add_to_cart=bool(add_to_cart),
        show_more=bool(show_more) and not base_url and _is_visitor(request, customer),
        for_members=bool(show_more) and for_members,
        product=context[0] if product and context else "",
        variables=variables,
    )
    options: placeholder.Options = {
        "placement": str(placement),
        "context": context,
        "count": parse_count(count),
        "category": parse_categories(category),
        "where": parse_where(where),
        "exclude": excluded_keys(exclude),
        "template": str(template or ""),
        "display": display,
    }
    if base_url:
        # An e-mail runs no script. It may be written during someone else's request, which has no say in it.
        shopper = Shopper.of(None, customer or None)
        shopper.is_mailed_guest = not customer_key(customer or None)
        return render_widgets([options], shopper, set(), base_url)[0]
    if _is_inline(request, customer, inline):
        shown = Visit.of(request).shown if request is not None else set()
        (html,) = render_widgets([options], Shopper.of(request, customer or None, identify=True), shown)
    else:
        html = placeholder.render(options, for_members=for_members)
    return assets(request, nonce, with_controls=display.has_controls) + html


def _is_inline(request: HttpRequest | None, customer: Any, inline: bool) -> bool:
    """Whether to render on the server. In a shared fragment, the visitor's own list needs a placeholder."""
    if not customer and not inline:
        return False
    if not is_in_shared_fragment(customer or getattr(request, "user", None)):
        return True
    return not _is_visitor(request, customer)


def _is_visitor(request: HttpRequest | None, customer: Any) -> bool:
    """Whether a placeholder can stand for this customer. It is filled for whoever sees the page."""
    return not customer or customer_key(customer) in ("", customer_key(getattr(request, "user", None)))


def assets(request: HttpRequest | None, nonce: object, *, with_controls: bool = True) -> SafeString:
    """Returns the style sheet and the scripts. Each widget has them, as it may be cached alone."""
    with log_errors("link the widgets' script"):
        # Django's and django-csp's nonces are lazy, and false until they have been read.
        nonce = getattr(request, "csp_nonce", None) if nonce is None else nonce
        site = get_script_prefix(), get_urlconf(), get_language()
        attribute = "" if nonce is None else format_html(' nonce="{}"', nonce)
        tags = _tags(site, with_controls)
        return SafeString("".join(f"{start}{attribute}{end}" for start, end in tags))
    return NOTHING


@worker.memoize(100, seconds=_ADDRESS_SECONDS)
def _tags(site: Hashable, with_controls: bool) -> list[tuple[str, str]]:
    """Returns each tag, cut where a nonce would go. `site` is all that their addresses depend on."""
    addresses = static("recommender/widget.js"), reverse("recommender:widgets")
    tags: list[tuple[str, str]] = [
        (format_html('<link rel="stylesheet" href="{}"', static("recommender/widget.css")), ">"),
        (format_html('<script defer src="{}" data-recommender-url="{}"', *addresses), "></script>"),
    ]
    if with_controls:
        tags.append((format_html('<script defer src="{}"', static("recommender/controls.js")), "></script>"))
    return tags
