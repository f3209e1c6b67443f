"""What `RuleAdmin` needs once a page is asked for."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.permissions import may_edit
from recommender.admin.rules.states import states_of
from recommender.admin.search import product_titles, stored_products_like
from recommender.models import Rule

Action = Rule.Action

_EXPLANATIONS = {
    Action.PIN: (_("Pin"), _("Show it first. Of a brand or a category, the best match goes first.")),
    Action.BOOST: (_("Boost"), _("Move it up wherever it is a good match.")),
    Action.BURY: (_("Bury"), _("Show it only when nothing else is left.")),
    Action.BLOCK: (_("Block"), _("Never recommend it.")),
    Action.COMPANION: (_("Companion"), _("Show a product first beside another.")),
    Action.PRICE: (_("Price limit"), _("Leave out what is too cheap or too dear.")),
    Action.CAP: (_("Limit"), _("Keep one category, or one value of an attribute, from filling a list.")),
    Action.ONLY: (_("Only"), _("Show nothing but a brand, a category or a value of an attribute.")),
    Action.FAVOUR: (_("Favour"), _("Move up products with a high number, such as the margin.")),
    Action.SAME: (_("Same as the page"), _("Keep to the gender, say, of the product that is on the page.")),
    Action.DEARER: (_("Dearer"), _("Keep to what costs more than the product that is on the page.")),
}


def list_context(rules: list[Rule]) -> dict[str, Any]:
    _load_titles(rules)
    rows = list(zip(rules, states_of(rules), strict=True))
    return {"title": _("Rules"), "rows": rows, "kinds": _EXPLANATIONS}


def page_context(rule: Rule | None) -> dict[str, Any]:
    context = {"title": _("New rule"), "kinds": _EXPLANATIONS}
    if rule is not None:
        _load_titles([rule])
        context |= {"title": str(rule), "state": states_of([rule])[0]}
    return context


def readonly_value(rule: Rule, name: str) -> str | None:
    if name == "placement":
        return str(rule.placement or _("Everywhere"))
    if name in ("product", "beside") and getattr(rule, name):
        key = getattr(rule, name)
        return product_titles([key])[key]
    return None


def of_products(rules: QuerySet[Rule], text: str) -> QuerySet[Rule]:
    """Returns the rules that name a product which matches a search."""
    keys = stored_products_like(text).values("key")
    return rules.filter(Q(product__in=keys) | Q(beside__in=keys))


def key_of_equal_rule(rule: Rule) -> int | None:
    """Returns the primary key of a stored rule that has all the same values, if there is one."""
    names = [field.attname for field in Rule._meta.fields if not field.primary_key]
    for stored in Rule.objects.filter(action=rule.action, product=rule.product, beside=rule.beside):
        if all(getattr(stored, name) == getattr(rule, name) for name in names):
            return stored.pk
    return None


def warn_if_idle(section: Section, request: HttpRequest, rule: Rule) -> None:
    """Tells the owner why a rule that they have just saved cannot act, if it cannot."""
    _load_titles([rule])
    (state,) = states_of([rule])
    if state.detail:
        section.message_user(request, f"{rule}: {state.detail}", messages.WARNING)


def switch(section: Section, request: HttpRequest, rules: QuerySet[Rule], *, enabled: bool) -> None:
    """Turns on or off those of the rules that the user may change."""
    message = _("Turned on.") if enabled else _("Turned off.")
    has_switched = False
    for rule in rules:
        if not may_edit(request, rule, "enabled"):
            section.message_user(request, _("You may not change this rule: %s.") % rule, messages.ERROR)
            continue
        rule.enabled = enabled
        rule.save(update_fields=["enabled"])
        section.log_change(request, rule, str(message))
        has_switched = True
    if has_switched:
        section.message_user(request, message, messages.SUCCESS)


def _load_titles(rules: Sequence[Rule]) -> None:
    keys = {rule.product for rule in rules} | {rule.beside for rule in rules}
    titles = product_titles(keys - {""})
    for rule in rules:
        rule.titles = titles
