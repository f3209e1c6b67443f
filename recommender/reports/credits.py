"""Attribution: a cart addition or an order line goes to the person's last click on that product."""

from datetime import date, datetime, timedelta
from decimal import Decimal

from django.db.models import Exists, OuterRef, Subquery, Sum

from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.models import Click, Credit, Event, Preferences, SalesTotal
from recommender.models.totals import day_of

_MEASURES = ("carts", "orders", "revenue")


def count_sales(start: datetime, end: datetime) -> None:
    """Credits the events of a span within one day, and adds that day up again."""
    day, window = day_of(start), timedelta(days=Preferences.load().attribution_days)
    _drop_uncounted(day)
    _credit_new_events(start, end, window)
    _follow_order_lines(day, window)
    credits = Credit.objects.filter(day=day, wait__lte=window).values("placement", "algorithm", "currency")
    SalesTotal.objects.filter(day=day).delete()
    SalesTotal.objects.bulk_create(
        SalesTotal(day=day, **row) for row in credits.annotate(**{name: Sum(name) for name in _MEASURES})
    )


def drop_undone_imports(first_day: date) -> None:
    gone = ~Exists(Event.objects.filter(pk=OuterRef("event")))
    Credit.objects.filter(gone, imported=True, day__gte=first_day).delete()


def _drop_uncounted(day: date) -> None:
    """Withdraws what was attributed to a guest who has since signed in as staff."""
    event = Event.objects.filter(pk=OuterRef("event"))
    uncounted = Credit.objects.filter(Exists(event), ~Exists(counted(event)), day=day)
    # Read first: on MySQL, a DELETE would lock the events that it looks at.
    for batch in batched(list(uncounted.values_list("pk", flat=True))):
        Credit.objects.filter(pk__in=batch).delete()


def _credit_new_events(start: datetime, end: datetime, window: timedelta) -> None:
    clicks = Click.objects.filter(
        person=OuterRef("person"),
        product=OuterRef("product"),
        time__lte=OuterRef("time"),
        time__gte=start - window,
        time__lt=end,
    )
    events = (
        counted(Event.objects.all())
        .filter(Exists(clicks), kind__in=[Kind.CART, Kind.PURCHASE], time__gte=start, time__lt=end)
        .exclude(Exists(Credit.objects.filter(event=OuterRef("pk"))))
        .annotate(click=Subquery(clicks.order_by("-time", "-pk").values("pk")[:1]))
    )
    for batch in batched(events):
        found = Click.objects.in_bulk([event.click for event in batch])
        Credit.objects.bulk_create(
            _credit(event, found[event.click]) for event in batch if event.click in found
        )


def _credit(event: Event, click: Click) -> Credit:
    return Credit(
        event=event.pk,
        day=day_of(event.time),
        placement=click.placement,
        algorithm=click.algorithm,
        wait=event.time - click.time,
        imported=event.batch is not None,
        carts=int(event.kind == Kind.CART),
    )


def _follow_order_lines(day: date, window: timedelta) -> None:
    """Brings amounts up to date with the lines that still exist. An order goes to its latest click."""
    credits = Credit.objects.filter(day=day, carts=0, wait__lte=window).order_by("wait", "event")
    seen_orders: set[object] = set()
    for batch in batched(credits):
        lines = Event.objects.in_bulk([credit.event for credit in batch])
        changed = [
            credit
            for credit in batch
            if credit.event in lines and _follow(credit, lines[credit.event], seen_orders)
        ]
        # Far quicker than `bulk_update`, which builds a CASE for each row and column.
        Credit.objects.filter(pk__in=[credit.pk for credit in changed]).delete()
        Credit.objects.bulk_create(changed)


def _follow(credit: Credit, line: Event, seen_orders: set[object]) -> bool:
    """Whether the credit has changed."""
    before = (credit.orders, credit.revenue, credit.currency)
    kept, order = line.quantity - line.refunded, line.order or line.pk
    credit.orders = int(kept > 0 and order not in seen_orders)
    credit.revenue, credit.currency = round(kept * (line.price or Decimal()), 4), line.currency
    if credit.orders:
        seen_orders.add(order)
    return before != (credit.orders, credit.revenue, credit.currency)
