"""The model is asked once for what several visitors have in common."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.core.products import key_of
from recommender.engine.model import Model
from recommender.engine.terms import Kind
from recommender.models import Event, Placement
from recommender.serving import recommend
from tests.shop.models import Product


@pytest.fixture
def queries(trained, monkeypatch):
    """Collects the queries that reach a model."""
    Placement.objects.update(newcomer_share=0)  # or each visitor's draw would decide what they share
    Placement.objects.first().save()
    monkeypatch.setattr("recommender.serving.scoring.time", lambda: 0.0)  # so that no answer expires
    asked = []
    answer = Model.answer

    def collect(model, queries):
        asked.extend(queries)
        return answer(model, queries)

    monkeypatch.setattr(Model, "answer", collect)
    return asked


def list_after(person, sku, kind=Kind.VIEW, **age):
    product = key_of(Product.objects.get(sku=sku))
    Event.objects.create(person=person, product=product, kind=kind, time=timezone.now() - timedelta(**age))
    return recommend("for-you", customer=person, count=3)


def test_newcomers_who_viewed_the_same_product_share_an_answer(queries):
    assert list_after("ann", "tea-1") == list_after("bob", "tea-1", seconds=2)
    assert len(queries) == 1


@pytest.mark.parametrize("difference", [{"sku": "tea-2"}, {"kind": Kind.CART}, {"days": 1}])
def test_another_product_or_kind_or_an_older_event_gets_its_own_answer(queries, difference):
    list_after("ann", "tea-1")
    list_after("bob", **{"sku": "tea-1", **difference})
    assert len(queries) == 2
