"""Whom to write to about a product or a category."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.downloads import csv_response
from recommender.admin.fields import PickingForm, ProductField, suggesting
from recommender.admin.hidden_keys import without_address, without_addresses
from recommender.admin.permissions import may, require
from recommender.admin.search import customer_names, may_see_accounts
from recommender.core.products import by_key, reference_of
from recommender.identity.addresses import count_reachable
from recommender.models import AudienceVersion
from recommender.serving.audiences import export
from recommender.serving.audiences.finding import DEFAULT_COUNT, AudienceFinder, AudienceMember
from recommender.serving.audiences.target import Target
from recommender.serving.errors import InvalidRequestError
from recommender.serving.mailing import PRODUCT_COLUMNS, as_table

_MAX_COUNT = 10_000
_SHOWN = 50


class AudienceForm(PickingForm, forms.Form):
    product = ProductField(label=_("Product"))
    category = forms.CharField(
        label=_("Or a category"), required=False, max_length=500, widget=suggesting("category")
    )
    count = forms.IntegerField(
        label=_("Number of customers"),
        required=False,
        min_value=1,
        max_value=_MAX_COUNT,
        widget=forms.NumberInput({"placeholder": DEFAULT_COUNT}),
    )

    def clean(self) -> None:
        if self.errors:
            return
        product, category = self.cleaned_data["product"], self.cleaned_data["category"]
        if bool(product) == bool(category):
            raise forms.ValidationError(_("Pick either a product or a category."))
        try:
            # As text, the picked key could be taken for a variant's SKU.
            self.target = Target.of(list(by_key([product]).values()) if product else None, category)
        except InvalidRequestError:
            self.add_error("product" if product else "category", _("The catalogue has nothing like this."))

    def members(self, finder: AudienceFinder) -> list[AudienceMember]:
        return finder.find(self.target, self.cleaned_data["count"] or DEFAULT_COUNT)


def audiences(section: Section, request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"has_model": AudienceVersion.live() is not None}
    if may(request, "view_event"):
        form = AudienceForm(request, request.GET or None)
        context["form"] = form
        if form.is_valid():
            finder = AudienceFinder()
            context["has_model"] = finder.version is not None
            context |= _results(request, form.members(finder))
    return section.render(request, "audiences.html", _("Audiences"), **context)


def _results(request: HttpRequest, members: list[AudienceMember]) -> dict[str, Any]:
    names = customer_names(request, [member.customer for member in members[:_SHOWN]])
    may_see_addresses = may_see_accounts(request)
    shown: list[dict[str, Any]] = []
    for customer, _score, reason in members[:_SHOWN]:
        visible_key = customer if may_see_addresses else without_address(customer)
        if visible_key == customer:
            shown.append({"key": customer, "name": names[customer], "reason": reason})
        else:
            shown.append({"name": visible_key, "reason": reason})
    return {
        "has_results": True,
        "size": len(members),
        "reachable": count_reachable(member.customer for member in members),
        "shown": shown,
        "may_see_addresses": may_see_addresses,
    }


def download(section: Section, request: HttpRequest) -> HttpResponse:
    """Takes a POST, since each link in the file is recorded so that its clicks can be counted."""
    require(request, "view_event")
    form = AudienceForm(request, request.GET)
    if not form.is_valid():
        return audiences(section, request)
    target = form.target
    columns = list(export.COLUMNS)
    if may_see_accounts(request):
        columns.append("email")
    name = form.cleaned_data["category"]
    if target.product is not None:
        name = reference_of(target.product)
        columns += PRODUCT_COLUMNS
    members = form.members(AudienceFinder())
    rows = export.audience_rows(name, target, members, request.build_absolute_uri("/"))
    if not may_see_accounts(request):
        rows = without_addresses(rows)
    return csv_response("audience.csv", as_table(rows, columns))
