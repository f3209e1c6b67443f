"""The owner's say in the lists."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.admin.rule_forms import RuleForm
from recommender.admin.search import catch_up_with_catalog, listings_like, product_titles
from recommender.admin.sections import Editor, Tab, may, require, section
from recommender.models import Listing, Rule
from recommender.serving.stock import Stock

Action = Rule.Action

_EXPLANATIONS = {
    Action.PIN: (_("Pin"), _("Show it first. Of a brand or a category, the best match goes first.")),
    Action.BOOST: (_("Boost"), _("Move it up wherever it is a good match.")),
    Action.BURY: (_("Bury"), _("Show it only when nothing else is left.")),
    Action.BLOCK: (_("Block"), _("Never recommend it.")),
    Action.COMPANION: (_("Companion"), _("Show a product first beside another.")),
    Action.PRICE: (_("Price limit"), _("Leave out what is too cheap or too dear.")),
    Action.CAP: (_("Category limit"), _("Keep one category from filling a list.")),
}


@section(Rule)
class RuleAdmin(Editor):
    tabs = (
        Tab(_("Rules"), "rule_changelist", "view_rule", 40, about=_("Pin, boost, bury or block products.")),
    )
    change_list_template = "admin/recommender/rules.html"
    ordering = ["-pk"]
    list_filter = ["action"]
    list_select_related = ["placement"]
    list_per_page = 50
    search_fields = ["brand", "category"]
    actions = ["turn_on", "turn_off"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        if not search_term:
            return queryset, False
        keys = listings_like(search_term).values("key")
        named = super().get_search_results(request, queryset, search_term)[0]
        return named | queryset.filter(Q(product__in=keys) | Q(beside__in=keys)), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """The stock view does the searching, the paging and the actions."""
        response: Any = super().changelist_view(request, {"title": _("Rules"), "kinds": _EXPLANATIONS})
        if changelist := getattr(response, "context_data", {}).get("cl"):
            response.context_data["rows"] = [(rule, *_state(rule)) for rule in _named(changelist.result_list)]
        return response

    @admin.action(description=_("Turn on"), permissions=["change"])
    def turn_on(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self._turn(request, rules, True, _("Turned on."))

    @admin.action(description=_("Turn off"), permissions=["change"])
    def turn_off(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self._turn(request, rules, False, _("Turned off."))

    def _turn(self, request: HttpRequest, rules: QuerySet[Rule], enabled: bool, message: Any) -> None:
        for rule in rules:
            rule.enabled = enabled
            rule.save(update_fields=["enabled"])
            self.log_change(request, rule, str(message))
        self.message_user(request, message, messages.SUCCESS)

    def edit(self, request: HttpRequest, instance: Rule | None, data: QueryDict | None) -> HttpResponse:
        title = str(instance or _("New rule"))
        form = RuleForm(request, data, instance)
        if form.is_valid():
            if form.products[1:]:
                require(request, "add_rule")
            for number, rule in enumerate(_named(form.save_all())):
                self.log_saved(request, rule, form, is_new=instance is None or number > 0)
                if doubt := _doubt(rule):
                    self.message_user(request, doubt, messages.WARNING)
            return self.leave(request, self.url("rule_changelist"))
        return self.render(
            request,
            "rule.html",
            title,
            form=form,
            rule=instance,
            kinds=_EXPLANATIONS,
            editable=instance is None or may(request, "change_rule"),
        )


def _named(rules: Sequence[Rule]) -> Sequence[Rule]:
    titles = product_titles(key for rule in rules for key in (rule.product, rule.beside) if key)
    for rule in rules:
        rule.titles = titles
    return rules


def _state(rule: Rule) -> tuple[Any, str]:
    now = timezone.now()
    if rule.is_active(now):
        return _("Active"), "good"
    if rule.enabled and rule.starts and now < rule.starts:
        return _("Scheduled"), "info"
    return _("Ended") if rule.enabled else _("Off"), "plain"


def _doubt(rule: Rule) -> Any:
    """Why the owner may look for this rule's effect in vain."""
    if rule.brand or rule.category:
        catch_up_with_catalog()
        if not Listing.keys_in(rule.brand, rule.category, 1):
            return _("We know of no product with that brand or category. Check the spelling.")
    if rule.product and rule.action in (Action.PIN, Action.COMPANION):
        stock = Stock(None)
        stock.check([rule.product])
        if stock.product(rule.product) is None:
            return _("“%s” will have no effect until that product is available.") % rule
    return None
