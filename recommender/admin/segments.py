"""Clusters of customers, and groups of products."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from recommender.admin.sections import Report, Tab, csv_response, require, section
from recommender.models import Listing
from recommender.models.segments import Segment

_VIEW = "view_segment"
_KINDS = {Segment.Of.CUSTOMERS.value: _("Customer segments"), Segment.Of.PRODUCTS.value: _("Product groups")}


@section(Segment)
class SegmentAdmin(Report):
    in_index = False
    tabs = (
        Tab(
            _("Segments"),
            "segment_changelist",
            _VIEW,
            80,
            about=_("Kinds of customer, and groups of products."),
        ),
    )

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page("", self.segments, "segment_changelist", _VIEW),
            self.page("<int:pk>/members/", self.members, "segment_members", _VIEW),
        ]

    def segments(self, request: HttpRequest) -> HttpResponse:
        kind = request.GET["of"] if request.GET.get("of") in _KINDS else Segment.Of.CUSTOMERS.value
        segments = list(Segment.objects.filter(current=True, of=kind))
        everyone = sum(segment.size for segment in segments) or 1
        shares = [(segment, segment.size / everyone) for segment in segments]
        return self.render(request, "segments.html", _("Segments"), kinds=_KINDS, kind=kind, segments=shares)

    def members(self, request: HttpRequest, pk: int) -> HttpResponse:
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
