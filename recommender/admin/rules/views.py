from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Editor, Section
from recommender.admin.permissions import may, require
from recommender.admin.rules.forms import RuleForm
from recommender.admin.search import catch_up_with_catalog, listings_like, product_titles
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


def changelist(section: Section, request: HttpRequest, response: Any) -> HttpResponse:
    """Adds to the response of Django's own view, unless that is a redirect."""
    if found := getattr(response, "context_data", {}).get("cl"):
        rows = [(rule, *_state(rule)) for rule in _named(found.result_list)]
        response.context_data |= {"rows": rows, "kinds": _EXPLANATIONS}
    return response


def of_products(rules: QuerySet[Rule], text: str) -> QuerySet[Rule]:
    keys = listings_like(text).values("key")
    return rules.filter(Q(product__in=keys) | Q(beside__in=keys))


def turn(section: Section, request: HttpRequest, rules: QuerySet[Rule], *, enabled: bool) -> None:
    message = _("Turned on.") if enabled else _("Turned off.")
    for rule in rules:
        rule.enabled = enabled
        rule.save(update_fields=["enabled"])
        section.log_change(request, rule, str(message))
    section.message_user(request, message, messages.SUCCESS)


def edit(
    section: Editor, request: HttpRequest, instance: Rule | None, data: QueryDict | None
) -> HttpResponse:
    title = str(instance or _("New rule"))
    form = RuleForm(request, data, instance)
    if form.is_valid():
        if form.products[1:]:
            require(request, "add_rule")
        for number, rule in enumerate(_named(form.save_all())):
            section.log_saved(request, rule, form, is_new=instance is None or number > 0)
            if doubt := _doubt(rule):
                section.message_user(request, doubt, messages.WARNING)
        return section.leave(request, section.url("rule_changelist"))
    return section.render(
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
        stock.load([rule.product])
        if stock.product(rule.product) is None:
            return _("“%s” will have no effect until that product is available.") % rule
    return None
