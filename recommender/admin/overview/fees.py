"""Health's list of the products that were taken for fees, and the way to overrule that."""

from typing import NamedTuple

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from recommender.admin.base import Section
from recommender.admin.numbers import percent
from recommender.admin.search import product_titles
from recommender.models import Fee


class FeeRow(NamedTuple):
    fee: Fee
    title: str
    order_share: str


def fee_rows() -> list[FeeRow]:
    fees = list(Fee.objects.order_by("-order_share"))
    titles = product_titles(fee.product for fee in fees)
    return [FeeRow(fee, titles[fee.product], percent(fee.order_share, 0)) for fee in fees]


def set_verdict(section: Section, request: HttpRequest, pk: int) -> None:
    fee = get_object_or_404(Fee, pk=pk)
    fee.is_overruled = request.POST.get("verdict") == "goods"
    fee.save(update_fields=["is_overruled"])
    if fee.is_overruled:
        message = _("%s may be recommended again. The next training learns from its orders.")
    else:
        message = _("%s is kept out of all lists.")
    section.log_done(request, fee, message % product_titles([fee.product])[fee.product])
