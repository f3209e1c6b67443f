"""Keeps the customer segments and product groups that the admin shows and exports."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import atomic, batched, insert
from recommender.engine.algorithms.kmeans_xgboost import KMeansXGBoost
from recommender.engine.segments.summaries import Summary, summarise
from recommender.engine.terms import Need
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import GroupMember, Segment, SegmentMember
from recommender.training.dataset import Snapshot

_BATCH = 5000


def update_segments(snapshot: Snapshot) -> None:
    """Writes in short transactions, so that tracking never waits, and then switches over in one."""
    made, data = timezone.now(), snapshot.data_for(KMeansXGBoost())
    of_customers, of_products = summarise(data) if data.has(Need.EVENTS) else ([], [])
    new = []
    for number, summary in enumerate(of_customers, 1):
        new.append(_create(Segment.Of.CUSTOMERS, number, summary, made))
        _add_customers(new[-1], summary, snapshot)
    for number, summary in enumerate(of_products, 1):
        new.append(_create(Segment.Of.PRODUCTS, number, summary, made))
        for batch in batched(summary.members, _BATCH):
            _add(GroupMember, new[-1], "product", (data.products[one].key for one in batch))
    with atomic():
        Segment.objects.update(current=False)
        Segment.objects.filter(pk__in=[segment.pk for segment in new]).update(current=True)
    for old in Segment.objects.filter(current=False):
        old.delete()


def _create(of: Segment.Of, number: int, summary: Summary, made: datetime) -> Segment:
    return Segment.objects.create(
        of=of,
        number=number,
        size=len(summary.members),
        products=[{"key": product.key, "title": product.title} for product in summary.products],
        brands=summary.brands,
        keywords=summary.keywords,
        made=made,
    )


def _add_customers(segment: Segment, summary: Summary, snapshot: Snapshot) -> None:
    """Not guests, whom no campaign reaches, nor anyone who objects or was erased since the snapshot."""
    people = (snapshot.people[customer] for customer in summary.members)
    taken = datetime.fromtimestamp(snapshot.data.now, segment.made.tzinfo)
    for batch in batched((one for one in people if one and not one.startswith(VISITOR_PREFIX)), _BATCH):
        opt_outs = OptOutFilter.of(batch)
        _add(SegmentMember, segment, "person", (person for person in batch if opt_outs.admits(person, taken)))


def _add(members: type[Model], segment: Segment, name: str, keys: Iterable[str]) -> None:
    with atomic():
        insert(members, [name], [(key,) for key in keys], segment=segment.pk)
