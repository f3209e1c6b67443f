"""What decides a previewed list, and why a product is in it or not, in an owner's words."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from recommender.core.config_cache import preferences
from recommender.engine.terms import Purpose
from recommender.experiments.assignment import Assignment
from recommender.models import Placement
from recommender.serving.cards import CardList
from recommender.serving.explain import Cause, why_absent

_ABSENCES = {
    Cause.IS_CONTEXT: gettext_lazy("It is the page’s own product, or in the cart."),
    Cause.FEE: gettext_lazy("It counts as a fee. You can overrule that under Health."),
    Cause.UNAVAILABLE: gettext_lazy("It is not available: it may be sold out or hidden."),
    Cause.ON_PAGE: gettext_lazy("The page lists it already, or its template excludes it."),
    Cause.FILTERED: gettext_lazy("It is outside the category or the attributes that this widget keeps to."),
    Cause.RULE: gettext_lazy("A rule keeps it out: %(rule)s."),
    Cause.HISTORY: gettext_lazy("The shopper has bought, returned or disliked it."),
    Cause.OTHER_LIST: gettext_lazy("“%(other)s” shows it, and a page shows a product once."),
    Cause.RANKED_LOW: gettext_lazy("It comes in at number %(rank)d, and the widget holds %(count)d."),
    Cause.NOT_SUGGESTED: gettext_lazy("The algorithm does not suggest it here. A pin would show it."),
}
_ABSENCES_BY_PURPOSE = {
    (Cause.HISTORY, Purpose.DISCOVER): gettext_lazy("The shopper knows it already."),
    (Cause.NOT_SUGGESTED, Purpose.RECENTLY_VIEWED): gettext_lazy("The shopper has not viewed it lately."),
    (Cause.NOT_SUGGESTED, Purpose.BUY_AGAIN): gettext_lazy("It is no purchase of theirs that is due again."),
    (Cause.NOT_SUGGESTED, Purpose.NEW_ARRIVALS): gettext_lazy("It is not among the newest products."),
}


def switch_note(placement: Placement) -> str:
    """Returns which switch keeps a placement from shoppers, if one does."""
    if not preferences().widgets_on:
        return _("All widgets are switched off, so shoppers do not get this.")
    if not placement.enabled:
        return _("This placement is switched off, so shoppers do not get this.")
    return ""


def arm_note(assignment: Assignment) -> str:
    names = {"test": assignment.active.experiment, "arm": assignment.arm}
    if assignment.active.experiment.is_interleaved:
        return _("The A/B test “%(test)s” decides: two algorithms share this list.") % names
    if not assignment.arm.has_widget:
        return _("The A/B test “%(test)s” decides: the arm “%(arm)s” gets nothing here.") % names
    return _("The A/B test “%(test)s” decides. This is the arm “%(arm)s”.") % names


def why(key: str, card_list: CardList, page: list[CardList], shown: set[str]) -> str:
    """Answers "why is this product shown here, or not?" for one of a page's lists."""
    if key in card_list.keys:
        return _why_shown(card_list, card_list.keys.index(key))
    absence = why_absent(key, card_list, page, shown)
    request = card_list.request
    text = _ABSENCES_BY_PURPOSE.get((absence.cause, request.purpose), _ABSENCES[absence.cause])
    if absence.cause is Cause.RANKED_LOW and absence.rank <= request.count:
        text = gettext_lazy("Pins, boosts or the mix of products put others ahead of it.")
    other = absence.other_list and absence.other_list.request.placement
    values = {"rule": absence.rule, "other": other, "rank": absence.rank, "count": request.count}
    return _("Not shown. %s") % (str(text) % values)


def _why_shown(card_list: CardList, position: int) -> str:
    card = card_list.cards[position]
    if card.rules:
        cause = _("A rule put it there: %s.") % ", ".join(map(str, card.rules))
    elif card.is_filler:
        cause = _("It fills the list up, as the algorithm had too few products to offer.")
    elif card.reason:
        cause = _("The reason is “%s”.") % card.reason
    else:
        cause = _("It is among the best matches for this widget.")
    return _("Shown as number %(number)d. %(cause)s") % {"number": position + 1, "cause": cause}
