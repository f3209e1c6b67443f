"""Keeps the customer segments and product groups that the admin shows and exports."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import atomic, batched, insert
from recommender.engine.algorithms.kmeans_xgboost import KMeansXGBoost
from recommender.engine.segments.summaries import Summary, summarise
from recommender.engine.terms import Need
from recommender.identity.addresses import count_reachable
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import is_customer_key
from recommender.models import GroupMember, Segment, SegmentMember
from recommender.training.dataset import Snapshot

_BATCH = 5000


def update_segments(snapshot: Snapshot) -> None:
    """Replaces the segments. They are written in short transactions, and made current in a last one."""
    made = timezone.now()
    data = snapshot.data_for(KMeansXGBoost())
    of_customers, of_products = summarise(data) if data.has(Need.EVENTS) else ([], [])
    new = []
    for number, summary in enumerate(of_customers, 1):
        segment = _create(Segment.Of.CUSTOMERS, number, summary, made)
        _add_customers(segment, summary, snapshot)
        new.append(segment)
    for number, summary in enumerate(of_products, 1):
        segment = _create(Segment.Of.PRODUCTS, number, summary, made)
        for batch in batched(summary.members, _BATCH):
            _add(GroupMember, segment, "product", (data.products[position].key for position in batch))
        new.append(segment)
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
    """Adds the members, except guests and anyone who objects or was erased since the snapshot."""
    people = (snapshot.people[customer] for customer in summary.members)
    taken = datetime.fromtimestamp(snapshot.data.now, segment.made.tzinfo)
    segment.reachable = 0
    for batch in batched(filter(is_customer_key, people), _BATCH):
        opt_outs = OptOutFilter.of(batch)
        members = [person for person in batch if opt_outs.admits(person, taken)]
        _add(SegmentMember, segment, "person", members)
        segment.reachable += count_reachable(members)
    segment.save(update_fields=["reachable"])


def _add(members: type[Model], segment: Segment, name: str, keys: Iterable[str]) -> None:
    with atomic():
        insert(members, [name], [(key,) for key in keys], segment=segment.pk)
