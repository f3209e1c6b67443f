"""Whether the set-up is complete, what is wrong, and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from recommender import schedule
from recommender.admin.algorithms import serving_version
from recommender.admin.numbers import percent
from recommender.catalog import Catalog, get_catalog
from recommender.engine.terms import Kind
from recommender.models import Click, Event, Fallback, ModelVersion, Placement, Preferences, Run, ServedPage
from recommender.reports.days import Period
from recommender.reports.figures import lists_by_fallback

_MAX_TIME_WITHOUT_EVENTS = timedelta(days=3)
_MAX_AGE_WITHOUT_SCHEDULE = timedelta(days=30)
_FALLBACK_DAYS = 7
_FALLBACK_SHARE = 0.2
_MIN_LISTS = 20

_TRAINING = "run_changelist"
_PLACEMENTS = "placement_changelist"
_CRON = "* * * * * cd /path/to/shop && .venv/bin/python manage.py recommender_tick"


@dataclass(frozen=True)
class Advice:
    title: str
    remedy: str
    code: str = ""  # for the shop's developer
    page: str = ""  # where the remedy is, as `Tab.page` names it
    is_done: bool = False

    @property
    def view(self) -> str:
        return f"admin:recommender_{self.page}"


class Health:
    """The set-up checklist and the warnings. Each is answered from an index or from the totals."""

    def __init__(self) -> None:
        self.preferences = Preferences.load()
        self.schedule = schedule.status()
        self.live = ModelVersion.objects.live()
        self.latest = {kind: _latest(kind) for kind in (Kind.VIEW, Kind.CART, Kind.PURCHASE)}

    @cached_property
    def steps(self) -> list[Advice]:
        return [
            Advice(
                _("The catalogue has products"),
                _("Add products to the shop, or ask your developer to check the catalogue's queryset."),
                is_done=get_catalog().queryset.exists(),
            ),
            *(Advice(*_tracking_step(kind), is_done=bool(time)) for kind, time in self.latest.items()),
            Advice(
                _("A model is trained"),
                _("Press “Train now”. Until then, widgets show popular and new products."),
                page=_TRAINING,
                is_done=bool(self.live),
            ),
            Advice(
                _("A widget is shown in the shop"),
                _("Paste a placement's tag into a template, and open that page."),
                '{% load recommender %}{% recommendations "for-you" %}',
                _PLACEMENTS,
                Placement.objects.exclude(last_used=None).exists() or ServedPage.objects.exists(),
            ),
            Advice(
                _("Clicks are counted"),
                _("Click a recommended product in the shop."),
                is_done=Click.objects.exists(),
            ),
            Advice(_("The schedule runs"), _schedule_remedy(), _CRON, is_done=bool(self.schedule.last_fired)),
        ]

    @property
    def steps_done(self) -> int:
        return sum(step.is_done for step in self.steps)

    @cached_property
    def warnings(self) -> list[Advice]:
        return [
            *self._switches(),
            *self._missing_events(),
            *self._overdue_schedule(),
            *self._last_run(),
            *self._models(),
            *self._fallbacks(),
        ]

    @cached_property
    def lists(self) -> dict[str, int]:
        return lists_by_fallback(Period.last(_FALLBACK_DAYS))

    def _switches(self) -> Iterator[Advice]:
        if not self.preferences.widgets_on:
            remedy = _("Shoppers see no recommendations until you turn them on.")
            yield Advice(_("All widgets are off"), remedy, page=_PLACEMENTS)
        if not self.preferences.tracking_on:
            remedy = _("Nothing is recorded and no list is personal until you turn it on.")
            yield Advice(_("Tracking is off"), remedy, page=_PLACEMENTS)

    def _missing_events(self) -> Iterator[Advice]:
        """Warns of a kind of event that has stopped or, once widgets are in use, has never come."""
        if not self.preferences.tracking_on:
            return
        names = {Kind.VIEW: _("product views"), Kind.CART: _("cart additions"), Kind.PURCHASE: _("orders")}
        for kind, time in self.latest.items():
            _step, remedy, code = _tracking_step(kind)
            if time and timezone.now() - time > _MAX_TIME_WITHOUT_EVENTS:
                title = _("No %(events)s for %(time)s") % {"events": names[kind], "time": _age(time)}
                yield Advice(
                    title, f"{_('If the shop has had some, they are not reaching us.')} {remedy}", code
                )
            elif not time and sum(self.lists.values()) >= _MIN_LISTS:
                yield Advice(_("No %(events)s are recorded") % {"events": names[kind]}, remedy, code)

    def _overdue_schedule(self) -> Iterator[Advice]:
        if not self.schedule.is_overdue:
            return
        fired = self.schedule.last_fired
        if fired:
            yield Advice(_("The schedule has not run for %s") % _age(fired), _schedule_remedy(), _CRON)
        elif self.live:
            yield Advice(_("The schedule has never run"), _schedule_remedy(), _CRON)

    def _last_run(self) -> Iterator[Advice]:
        run = Run.objects.exclude(kind=Run.Kind.COMPARISON).exclude(finished=None).first()
        if run and run.status == Run.Status.FAILED and not run.lacked_data:
            remedy = _("Earlier models go on serving. Train again, and if it fails again, pass this on:")
            yield Advice(_("The last training failed"), remedy, run.error, _TRAINING)
        if run and run.versions.filter(status=ModelVersion.Status.KEPT_BACK).exists():
            remedy = _(
                "It did much worse than the live one. Check for missing data, or publish it all the same."
            )
            yield Advice(_("A new model was kept back"), remedy, page=_TRAINING)

    def _models(self) -> Iterator[Advice]:
        serving = set()
        for placement in Placement.objects.filter(enabled=True):
            version = serving_version(placement, self.live)
            if version and placement.is_learnt:
                serving.add(version)
        faults = sorted({version.fault for version in serving if version.fault})
        if faults:
            remedy = _("Train again, or roll back. The server said:")
            yield Advice(_("A model could not be loaded"), remedy, "\n".join(faults), _TRAINING)
        oldest = min((version.trained for version in serving if version.trained), default=None)
        allowed = 2 * timedelta(hours=self.preferences.train_every_hours) or _MAX_AGE_WITHOUT_SCHEDULE
        if oldest and timezone.now() - oldest > max(allowed, timedelta(days=1)):
            remedy = _("It is falling behind your shop. Train now, and check the schedule.")
            yield Advice(_("A live model is %s old") % _age(oldest), remedy, page=_TRAINING)

    def _fallbacks(self) -> Iterator[Advice]:
        total = sum(self.lists.values())
        if total < _MIN_LISTS:
            return
        causes = {cause: count for cause, count in self.lists.items() if cause}
        share = sum(causes.values()) / total
        if share > _FALLBACK_SHARE:
            cause = Fallback(max(causes, key=causes.__getitem__))
            remedy, page = _fallback_remedy(cause)
            title = _("%s of this week's lists needed the fallback") % percent(share, 0)
            yield Advice(title, f"{_('Mostly because %s.') % cause.label} {remedy}", page=page)


def _latest(kind: Kind) -> datetime | None:
    return Event.objects.filter(kind=kind).order_by("-time").values_list("time", flat=True).first()


def _age(time: datetime) -> str:
    return timesince(time, depth=1)


def _tracking_step(kind: Kind) -> tuple[str, str, str]:
    """Returns the title, the remedy and the sample code of the step that tracks a kind of event."""
    if kind is Kind.VIEW:
        remedy = _(
            "Open a product's page. If that is not counted, name that page's URL in the catalogue class."
        )
        return _("Product views are recorded"), remedy, 'product_view = "product"'
    if kind is Kind.CART:
        remedy = _("The shop's code has to report each one.")
        return _("Cart additions are recorded"), remedy, 'track(request, "cart", product)'
    if type(get_catalog()).purchases is not Catalog.purchases:
        return _("Orders are recorded"), _("Paid orders are read by the schedule and at each training."), ""
    remedy = _("Give the catalogue class a purchases() method, or report each order line.")
    code = 'track(request, "purchase", product, order=order.pk, price=line.price)'
    return _("Orders are recorded"), remedy, code


def _schedule_remedy() -> str:
    return _(
        "It trains, reads new orders and clears old data. Have Celery beat send the task recommender.tick "
        "every minute, or give cron this line:"
    )


def _fallback_remedy(cause: Fallback) -> tuple[str, str]:
    return {
        Fallback.UNTRAINED: (_("Train now."), _TRAINING),
        Fallback.BROKEN: (_("Train again, or roll back."), _TRAINING),
        Fallback.SHORT: (_("Show fewer products, loosen your rules, or try another algorithm."), _PLACEMENTS),
    }.get(cause, (_("Give the server more workers, or choose a lighter algorithm."), _PLACEMENTS))
