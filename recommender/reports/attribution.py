"""Attribution: a cart addition or an order line goes to the person's last click on that product."""

from datetime import date, datetime, timedelta
from decimal import Decimal

from django.db.models import Exists, OuterRef, Subquery, Sum

from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.models import Attribution, Click, Event, Preferences, SalesTotal
from recommender.models.totals import day_of

_MEASURES = ("carts", "orders", "revenue")


def count_sales(start: datetime, end: datetime) -> None:
    """Attributes the events of a span within one day, and sums that whole day again."""
    day = day_of(start)
    window = timedelta(days=Preferences.load().attribution_days)
    _drop_uncounted(day)
    _attribute_new_events(start, end, window)
    _update_amounts(day, window)

    attributions = Attribution.objects.filter(day=day, wait__lte=window)
    sums = {name: Sum(name) for name in _MEASURES}
    totals = attributions.values("placement", "algorithm", "currency").annotate(**sums)
    SalesTotal.objects.filter(day=day).delete()
    SalesTotal.objects.bulk_create(SalesTotal(day=day, **total) for total in totals)


def drop_undone_imports(first_day: date) -> None:
    """Deletes the attributions of imported events that no longer exist, from a day on."""
    event = Event.objects.filter(pk=OuterRef("event"))
    Attribution.objects.filter(~Exists(event), imported=True, day__gte=first_day).delete()


def _drop_uncounted(day: date) -> None:
    """Deletes what was attributed to a guest who has since signed in as staff."""
    event = Event.objects.filter(pk=OuterRef("event"))
    uncounted = Attribution.objects.filter(Exists(event), ~Exists(counted(event)), day=day)
    # Read first: on MySQL, a DELETE would lock the events that it looks at.
    for batch in batched(list(uncounted.values_list("pk", flat=True))):
        Attribution.objects.filter(pk__in=batch).delete()


def _attribute_new_events(start: datetime, end: datetime, window: timedelta) -> None:
    earlier_clicks = Click.objects.filter(
        person=OuterRef("person"),
        product=OuterRef("product"),
        time__lte=OuterRef("time"),
        time__gte=start - window,
        time__lt=end,
    )
    last_click = Subquery(earlier_clicks.order_by("-time", "-pk").values("pk")[:1])
    is_attributed = Exists(Attribution.objects.filter(event=OuterRef("pk")))
    sales = Event.objects.filter(kind__in=[Kind.CART, Kind.PURCHASE], time__gte=start, time__lt=end)
    events = counted(sales).filter(Exists(earlier_clicks), ~is_attributed).annotate(click=last_click)

    for batch in batched(events):
        clicks = Click.objects.in_bulk([event.click for event in batch])
        Attribution.objects.bulk_create(
            _attribution(event, clicks[event.click]) for event in batch if event.click in clicks
        )


def _attribution(event: Event, click: Click) -> Attribution:
    return Attribution(
        event=event.pk,
        day=day_of(event.time),
        placement=click.placement,
        algorithm=click.algorithm,
        wait=event.time - click.time,
        imported=event.batch is not None,
        carts=int(event.kind == Kind.CART),
    )


def _update_amounts(day: date, window: timedelta) -> None:
    """Copies amounts, net of refunds, from the order lines that still exist.

    Each order is counted once, on the line that came soonest after its click.
    """
    attributions = Attribution.objects.filter(day=day, carts=0, wait__lte=window).order_by("wait", "event")
    counted_orders: set[object] = set()
    for batch in batched(attributions):
        lines = Event.objects.in_bulk([attribution.event for attribution in batch])
        changed = []
        for attribution in batch:
            line = lines.get(attribution.event)
            if line is None:  # pruned or erased, which must not change the totals
                continue
            order = line.order or line.pk
            counts_order = line.net_quantity > 0 and order not in counted_orders
            if counts_order:
                counted_orders.add(order)
            revenue = round(line.net_quantity * (line.price or Decimal()), 4)
            amounts = (int(counts_order), revenue, line.currency)
            if amounts != (attribution.orders, attribution.revenue, attribution.currency):
                attribution.orders, attribution.revenue, attribution.currency = amounts
                changed.append(attribution)
        # Far quicker than `bulk_update`, which builds a CASE for each row and column.
        Attribution.objects.filter(pk__in=[attribution.pk for attribution in changed]).delete()
        Attribution.objects.bulk_create(changed)
