"""The two requests that the widgets' script makes."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from recommender.core import throttling
from recommender.core.db import db_timeout, non_atomic
from recommender.core.errors import log_errors
from recommender.core.json_body import BodyError, JSONObject, read_json
from recommender.engine.terms import Kind
from recommender.identity.access import is_signed_in
from recommender.identity.visitors import Visit
from recommender.serving.shopper import Shopper
from recommender.serving.widgets import placeholder
from recommender.serving.widgets.html import render_widgets
from recommender.serving.widgets.page_path import product_at
from recommender.tracking import outbox, pages, repeats

MAX_BODY = 1_000_000  # a placeholder that excludes 1,000 UUID keys takes 52,000 bytes
MAX_WIDGETS = 20
MAX_SHOWN = 2000


def _script_view(
    view: Callable[[HttpRequest, JSONObject], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A cached page cannot hold a CSRF token. We demand JSON instead, which no other site can send."""

    @wraps(view)
    def checked(request: HttpRequest) -> HttpResponse:
        if wait := throttling.script_seconds_to_wait(request):
            return JsonResponse(
                {"error": "Too many requests."}, status=429, headers={"Retry-After": str(wait)}
            )
        if request.content_type != "application/json":
            return JsonResponse({"error": "Send application/json."}, status=415)
        try:
            return view(request, JSONObject(read_json(request, MAX_BODY)))
        except BodyError as error:
            return JsonResponse({"error": str(error)}, status=error.status)

    return login_not_required(csrf_exempt(never_cache(require_POST(non_atomic(checked)))))


@_script_view
def widgets(request: HttpRequest, body: JSONObject) -> HttpResponse:
    """Fills every placeholder of a page, and records the page's view and click if a cache hid them."""
    signed, shown = body.texts("widgets", MAX_WIDGETS), set(body.texts("shown", MAX_SHOWN))
    path, referrer, token = body.text("path"), body.text("referrer"), body.text("token")
    genuine, html, shopper = {}, {}, Shopper()
    language = ""
    if body.fields.get("withdraw"):
        Visit.of(request).withdraw()
    is_guest = not is_signed_in(request)
    for position, text in enumerate(signed):
        # A page may have been cached under an earlier secret key, or its user may have signed out.
        with suppress(BadSignature, UnicodeError, PermissionDenied):
            genuine[position], language = placeholder.read(text, is_guest=is_guest)
    with translation.override(language or translation.get_language()):
        with log_errors("identify a shopper"):
            shopper = Shopper.of(request, identify=True)
        with log_errors("record a page's view"):
            shopper.page_product = product_at(request, path)
            if body.fields.get("arrived"):
                _report_page(request, shopper, referrer, token)
        if shopper.http_request is not None:  # without it, `Catalog.available` could not hide anything
            with log_errors("fill a page's widgets"):
                html = dict(zip(genuine, render_widgets(list(genuine.values()), shopper, shown), strict=True))
    filled = [html.get(position, "") for position in range(len(signed))]
    is_product_page = bool(shopper.page_product and shopper.person)
    is_new_guest = bool(shopper.person) and Visit.of(request).is_new
    return JsonResponse(
        {"widgets": filled, "product": is_product_page, "new": is_new_guest, "tracked": bool(shopper.person)}
    )


@_script_view
def attention(request: HttpRequest, body: JSONObject) -> HttpResponse:
    """Takes a page's reading time, the lists that came on screen, and the link that was clicked."""
    seconds, path = body.amount("seconds"), body.text("path")
    if token := body.text("token"):
        outbox.post(partial(pages.page_rows, Visit.of(request), "", "", token))
    try:
        seen = [UUID(text) for text in body.texts("seen", MAX_WIDGETS * 5)]
    except ValueError:
        raise BodyError("seen must hold the ids of lists.") from None
    with log_errors("record attention"):
        if person := Visit.of(request).person:
            product = product_at(request, path) if seconds else ""
            with db_timeout():
                if product:
                    pages.record_reading_time(person, product, seconds)
                if seen:
                    pages.mark_seen(person, seen)
    return HttpResponse(status=204)


def _report_page(request: HttpRequest, shopper: Shopper, referrer: str, token: str) -> None:
    is_recorded = repeats.is_just_now(shopper.history.last_time(shopper.page_product, Kind.VIEW))
    rows = pages.page_rows(Visit.of(request), "" if is_recorded else shopper.page_product, referrer, token)
    outbox.post(partial(map, repeats.with_script_fingerprint, rows))
