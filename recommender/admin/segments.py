"""Clusters of customers, and groups of products."""

from collections.abc import Iterator

from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.downloads import csv_response
from recommender.admin.hidden_keys import without_addresses
from recommender.admin.permissions import require
from recommender.admin.search import may_see_accounts
from recommender.core.db import batched
from recommender.identity.addresses import mailing_addresses
from recommender.models import Segment, SegmentMember
from recommender.serving.audiences.export import GROUP_COLUMNS, group_rows
from recommender.serving.mailing import Row, as_table

_KINDS = {Segment.Of.CUSTOMERS.value: _("Customer segments"), Segment.Of.PRODUCTS.value: _("Product groups")}


def segments(section: Section, request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("of", "")
    if kind not in _KINDS:
        kind = Segment.Of.CUSTOMERS.value
    segments = list(Segment.objects.filter(current=True, of=kind))
    everyone = sum(segment.size for segment in segments) or 1
    member_counts = dict(SegmentMember.objects.values_list("segment").annotate(Count("pk")).order_by())
    cards = []
    for segment in segments:
        exported = member_counts.get(segment.pk, 0)
        # Members may have been erased since they were counted.
        reachable = None if segment.reachable is None else min(segment.reachable, exported)
        cards.append((segment, segment.size / everyone, exported, reachable))
    return section.render(request, "segments.html", _("Segments"), kinds=_KINDS, kind=kind, segments=cards)


def members(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    segment = get_object_or_404(Segment, pk=pk, current=True)
    if segment.of == Segment.Of.PRODUCTS:
        # Each link in the file is recorded, so that its clicks can be counted.
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        table = as_table(group_rows(segment.member_keys(), request.build_absolute_uri("/")), GROUP_COLUMNS)
    else:
        require(request, "view_event")
        if may_see_accounts(request):
            table = as_table(_customer_rows(segment), ["customer", "email"])
        else:
            table = as_table(without_addresses(_customer_rows(segment)), ["customer"])
    return csv_response(f"{segment.of}-{segment.number}.csv", table)


def _customer_rows(segment: Segment) -> Iterator[Row]:
    for keys in batched(segment.member_keys()):
        addresses = mailing_addresses(keys)
        for key in keys:
            yield {"customer": key, "email": addresses.get(key)}
