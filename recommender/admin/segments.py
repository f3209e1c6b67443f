"""Clusters of customers, and groups of products."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.downloads import csv_response
from recommender.admin.permissions import require
from recommender.models import Listing, Segment

_KINDS = {Segment.Of.CUSTOMERS.value: _("Customer segments"), Segment.Of.PRODUCTS.value: _("Product groups")}


def segments(section: Section, request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("of", "")
    if kind not in _KINDS:
        kind = Segment.Of.CUSTOMERS.value
    segments = list(Segment.objects.filter(current=True, of=kind))
    everyone = sum(segment.size for segment in segments) or 1
    shares = [(segment, segment.size / everyone) for segment in segments]
    return section.render(request, "segments.html", _("Segments"), kinds=_KINDS, kind=kind, segments=shares)


def members(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    segment = get_object_or_404(Segment, pk=pk, current=True)
    if segment.of == Segment.Of.CUSTOMERS:
        require(request, "view_event")
    return csv_response(f"{segment.of}-{segment.number}.csv", _rows(segment))


def _rows(segment: Segment) -> Iterator[tuple[str, ...]]:
    if segment.of == Segment.Of.CUSTOMERS:
        yield ("customer",)
        yield from ((key,) for key in segment.member_keys())
    else:
        yield ("product_id", "title", "brand")
        listings = Listing.objects.filter(key__in=segment.member_keys())
        yield from listings.values_list("reference", "title", "brand")
