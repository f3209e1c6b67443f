import pytest

from recommender.engine.terms import Kind
from recommender.models import Event, Segment, SegmentMember
from recommender.privacy import forget, set_objection
from recommender.training.dataset import take_snapshot
from recommender.training.segments import update_segments
from recommender.training.stored_products import copy_catalog
from tests.shop.stock import RANGES


@pytest.fixture
def snapshot(history, products):
    Event.objects.create(person="visitor:abc", product=products["tea-0"].pk, kind=Kind.VIEW)
    copy_catalog()
    return take_snapshot()


def members():
    return set(SegmentMember.objects.values_list("person", flat=True))


def test_segments_gather_one_taste_each_and_describe_it(snapshot):
    update_segments(snapshot)

    segments = Segment.objects.filter(of="customers", current=True)
    assert sum(segment.size for segment in segments) == 121
    assert members() == {f"c{number}" for number in range(120)}
    for segment in segments.filter(size__gt=5):
        (taste,) = {RANGES[int(person[1:]) % 4] for person in segment.member_keys()}
        assert segment.keywords[0] == taste
        assert segment.brands[0] == f"{taste.title()} & Co"
        assert segment.products[0]["title"].startswith(taste.title())


def test_groups_follow_the_ranges(snapshot, products):
    update_segments(snapshot)
    groups = {frozenset(group.member_keys()) for group in Segment.objects.filter(of="products")}
    assert groups == {frozenset(str(products[f"{name}-{n}"].pk) for n in range(10)) for name in RANGES}


def test_an_update_replaces_the_last_one(snapshot):
    update_segments(snapshot)
    before = set(Segment.objects.all())
    update_segments(snapshot)
    assert Segment.objects.filter(current=True).count() == Segment.objects.count() == len(before)
    assert not before & set(Segment.objects.all())
    assert SegmentMember.objects.count() == 120


def test_someone_erased_or_objecting_is_no_member_even_of_an_update_under_way(snapshot):
    update_segments(snapshot)
    forget("c1")
    assert "c1" not in members()
    set_objection("c2", True)
    update_segments(snapshot)
    assert not {"c1", "c2"} & members()


@pytest.mark.parametrize("events", [0, 1])
def test_a_new_shop_has_few_segments_or_none(products, events):
    for _ in range(events):
        Event.objects.create(person="c1", product=products["tea-0"].pk, kind=Kind.VIEW)
    copy_catalog()
    update_segments(take_snapshot())
    assert Segment.objects.filter(of="customers").count() == events
