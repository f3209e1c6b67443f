"""Whether a rule acts now, and if it cannot, why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from recommender.admin.search import catch_up_with_catalog
from recommender.catalog import get_catalog
from recommender.core.attributes import is_known_attribute
from recommender.core.config_cache import preferences
from recommender.core.products import by_key
from recommender.engine.filters import Between, ProductFilter
from recommender.engine.terms import Purpose
from recommender.models import Rule, StoredProduct
from recommender.serving.stock import Stock

Action = Rule.Action

_PUT_FIRST = (Action.PIN, Action.COMPANION)
_PROMOTE = (*_PUT_FIRST, Action.BOOST)
_BESIDE_A_PRODUCT = (Action.COMPANION, Action.SAME, Action.DEARER)


class RuleState(NamedTuple):
    label: Any
    tone: str = "plain"
    detail: str = ""


def states_of(rules: Sequence[Rule]) -> list[RuleState]:
    inspector = _Inspector(rules)
    return [inspector.state(rule) for rule in rules]


class _Inspector:
    """Loads the products of many rules at once, and judges each rule against them."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        keys = {rule.product for rule in rules} | {rule.beside for rule in rules}
        keys.discard("")
        self.items = {key: get_catalog().describe(product) for key, product in by_key(keys).items()}
        self.stock = Stock(None)
        self.stock.load(list(keys))
        self.now = timezone.now()
        limits = Rule.objects.filter(enabled=True, action__in=[Action.BLOCK, Action.PRICE, Action.ONLY])
        self.limits = [rule for rule in limits if rule.is_active(self.now)]
        if any(rule.target or rule.attribute for rule in rules):
            catch_up_with_catalog()

    def state(self, rule: Rule) -> RuleState:
        if not rule.enabled:
            return RuleState(_("Off"))
        if rule.ends and rule.ends <= self.now:
            return RuleState(_("Ended"))
        problem = self._placement_problem(rule)
        if not problem and rule.action == Action.ONLY and (cause := self._why_nothing_passes(rule)):
            return RuleState(_("Empties its lists"), "warn", cause)
        problem = problem or self._product_problem(rule) or self._limit_problem(rule)
        if problem:
            return RuleState(_("No effect"), "warn", problem)
        if not rule.is_active(self.now):
            return RuleState(_("Scheduled"), "info")
        return RuleState(_("Active"), "good")

    def _placement_problem(self, rule: Rule) -> str:
        if not preferences().widgets_on:
            return _("All widgets are switched off.")
        placement = rule.placement
        if placement is None:
            return ""
        if not placement.enabled:
            return _("“%s” is switched off.") % placement
        if placement.is_listing and rule.action in (Action.PRICE, Action.CAP):
            return _("“%s” shows all of the page’s products, so a limit does not apply.") % placement
        purpose = Purpose(placement.purpose)
        if rule.action in _PUT_FIRST and purpose.is_own_history:
            return _("“%s” holds only the shopper’s own products, so nothing can be put in it.") % placement
        if rule.action in _BESIDE_A_PRODUCT and not purpose.needs_products:
            return _("“%s” does not stand beside a product.") % placement
        return ""

    def _why_nothing_passes(self, only: Rule) -> str:
        if not StoredProduct.keys_matching(only.target, 1):
            return _("We know of no such product, so its lists are empty. Check the spelling.")
        for other in self._limits_on(only):
            if other.action == Action.ONLY and not StoredProduct.keys_matching(only.target & other.target, 1):
                return _("No product passes both this rule and another: %s.") % other
        return ""

    def _limits_on(self, rule: Rule) -> list[Rule]:
        """Returns the active limits that hold wherever the rule does."""
        return [limit for limit in self.limits if limit.placement_id in (None, rule.placement_id)]

    def _product_problem(self, rule: Rule) -> str:
        for key in (rule.product, rule.beside):
            if key and key not in self.items:
                return _("Its product is no longer in the shop.")
        if not rule.product:
            return self._group_problem(rule)
        if not rule.matches_item(self.items[rule.product]):
            return _("The product is not of that brand, category or attribute.")
        if rule.action in _PROMOTE and self.stock.product(rule.product) is None:
            return _("It will have no effect until that product is available.")
        return ""

    def _group_problem(self, rule: Rule) -> str:
        if rule.attribute and not is_known_attribute(rule.attribute):
            return _("No product has this attribute.")
        if rule.action == Action.FAVOUR and not StoredProduct.keys_matching(
            ProductFilter((Between(rule.attribute),)), 1
        ):
            return _("This attribute is not a number.")
        if not rule.target or StoredProduct.keys_matching(rule.target, 1):
            return ""
        if rule.attribute:
            return _("We know of no such product. Check the spelling.")
        return _("We know of no product with that brand or category. Check the spelling.")

    def _limit_problem(self, rule: Rule) -> str:
        """Names the rule that keeps out all that a rule would promote."""
        if rule.action not in _PROMOTE:
            return ""
        for limit in self._limits_on(rule):
            if self._keeps_out(limit, rule):
                return _("Another rule keeps it out: %s.") % limit
        return ""

    def _keeps_out(self, limit: Rule, rule: Rule) -> bool:
        if rule.product:
            item = self.items[rule.product]
            if limit.action == Action.ONLY:
                return not limit.matches_item(item)
            if limit.product not in ("", rule.product) or not limit.matches_item(item):
                return False
            return limit.action == Action.BLOCK or limit.is_outside_price_range(item.price)
        if limit.action == Action.ONLY:
            return not StoredProduct.keys_matching(limit.target & rule.target, 1)
        if limit.action != Action.BLOCK or limit.product:
            return False
        return set(limit.target.conditions) <= set(rule.target.conditions)
