"""Sums up a test's report in a sentence for the owner."""

from collections.abc import Sequence
from math import ceil, inf, isfinite
from typing import NamedTuple

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommender.engine.lift import Lift
from recommender.experiments.figures import Report
from recommender.models import Arm, Experiment, Metric

_YEAR = 365


class Verdict(NamedTuple):
    sentence: str
    advice: str
    tone: str  # "good", "bad", "warn" or "info"
    winner: int | None = None  # the position of an arm


def verdict(experiment: Experiment, arms: Sequence[Arm], report: Report) -> Verdict:
    if report.is_mismatched:
        advice = _(
            "Chance does not explain the gap. Something treats the arms differently, such as a cache, a "
            "redirect or an error in one of them. Find it, and run the test again."
        )
        return Verdict(
            _("No verdict: the arms did not get their planned shares of visitors."), advice, "warn"
        )
    lifts = {position: lift for position, lift in enumerate(report.main.lifts) if lift}
    ahead = [position for position, lift in lifts.items() if lift.low > 0]
    behind = [position for position, lift in lifts.items() if lift.high < 0]
    control_wins = len(behind) == len(arms) - 1
    if not ahead and not control_wins:
        return _undecided(experiment, report, list(lifts.values()))
    best = max(ahead or lifts, key=lambda position: lifts[position].lift)
    if experiment.is_interleaved:
        return _preferred(arms, lifts[best])
    advice = _("Compared with “%s”, at 95%% confidence. That holds however often you look.") % arms[0]
    if len(ahead) > 1:
        advice += " " + _("Other arms beat it too, and may be as good as this one.")
    sentence = _effect(arms[best], str(Metric(report.main.metric).label), lifts[best])
    if ahead:
        return Verdict(sentence, advice, "good", winner=best)
    return Verdict(sentence, advice, "bad", winner=0)


def _effect(arm: Arm, metric: str, lift: Lift) -> str:
    is_plural = not arm.name and arm.shows in (Arm.Shows.CURRENT, Arm.Shows.BEST_SELLERS)
    if lift.low > 0:
        size = _span(lift.low, lift.high if lift.is_informative else inf)
        singular = _("“%(arm)s” raises %(metric)s by %(size)s.")
        plural = _("%(arm)s raise %(metric)s by %(size)s.")
    else:
        size = _span(-lift.high, min(-lift.low, 1))
        singular = _("“%(arm)s” lowers %(metric)s by %(size)s.")
        plural = _("%(arm)s lower %(metric)s by %(size)s.")
    sentence = plural if is_plural else singular
    return sentence % {"arm": arm, "metric": metric, "size": size}


def _preferred(arms: Sequence[Arm], lift: Lift) -> Verdict:
    winner = int(lift.low > 0)
    # A lift is the ratio of the second arm's votes to the first's, less one.
    shares_of_first = [1 / (2 + lift.high), 1 / (2 + lift.low)]
    shares = shares_of_first if winner == 0 else sorted(1 - share for share in shares_of_first)
    names = {"winner": arms[winner], "loser": arms[1 - winner], "size": _span(*shares)}
    sentence = _("Of visitors with a preference, %(size)s prefer “%(winner)s” to “%(loser)s”.") % names
    return Verdict(
        sentence, _("This goes by clicks. Only a split test shows what it does to sales."), "good", winner
    )


def _undecided(experiment: Experiment, report: Report, lifts: list[Lift]) -> Verdict:
    low = min((lift.low for lift in lifts), default=-1)
    high = max((lift.high for lift in lifts), default=inf)
    so_far = _("There is too little data to say how large the lift could be.")
    if lifts and all(lift.is_informative for lift in lifts):
        ends = {"low": _percent(max(low, -1), signed=True), "high": _percent(high, signed=True)}
        so_far = _("The true lift lies between %(low)s%% and %(high)s%%.") % ends
    elif report.main.metric in (Metric.REVENUE, Metric.ORDER_VALUE) and _has_no_prices(report):
        so_far = _("The orders come with no prices, so revenue cannot be compared. See conversion below.")
    visitors, target = sum(report.visitors), experiment.target / 100
    if visitors >= report.needed or -target < low <= high < target:
        return Verdict(_("No clear difference."), so_far, "info")
    if experiment.state == Experiment.State.FINISHED:
        return Verdict(_("No verdict: the test ended with too few visitors."), so_far, "info")
    if not isfinite(report.needed):
        return Verdict(_("Too early to tell."), so_far, "info")
    days = ceil((report.needed / visitors - 1) * report.days) or 1
    if days > _YEAR:
        return Verdict(_("Too early: at this pace it takes more than a year."), so_far, "warn")
    sentence = ngettext("Too early: about %d more day.", "Too early: about %d more days.", days) % days
    needs = _("That is the time to find a lift of %d%%. A larger one shows sooner.") % experiment.target
    return Verdict(sentence, f"{needs} {so_far}", "info")


def _has_no_prices(report: Report) -> bool:
    return any(arm.orders for arm in report.during) and not any(arm.revenue for arm in report.during)


def _span(low: float, high: float) -> str:
    if isfinite(high):
        return _("%(low)s to %(high)s%%") % {"low": _percent(low), "high": _percent(high)}
    return _("at least %(low)s%%") % {"low": _percent(low)}


def _percent(share: float, *, signed: bool = False) -> str:
    """Formats a share. One under 1% keeps a decimal, so that a clear result does not read as "0 to 5%"."""
    size = abs(share) * 100
    rounded = max(round(size, 1), 0.1) if size < 0.95 else round(size)
    text = number_format(rounded, force_grouping=True)
    if not signed:
        return text
    return f"−{text}" if share < 0 else f"+{text}"
