from typing import Any

from django.template import Context, Library
from django.utils.safestring import SafeString

from recommender.serving import tag
from recommender.serving.widgets import NOTHING
from recommender.shield import shield

register = Library()


@register.simple_tag(takes_context=True)
def recommendations(context: Context, placement: str, **options: Any) -> SafeString:
    """Shows a placement's widget: `{% recommendations "similar" product=product count=4 %}`."""
    with shield(f"show the widget {placement!r}"):
        return tag.recommendations(placement, **_page(context) | options)
    return NOTHING


@register.simple_tag(takes_context=True)
def recommender_script(context: Context) -> SafeString:
    """For a product page with no widget: it reports reading time, and views that a cache answered."""
    return tag.assets(**_page(context))


def _page(context: Context) -> dict[str, Any]:
    return {
        "request": getattr(context, "request", None) or context.get("request"),
        "nonce": context.get("csp_nonce"),
    }
