from recommender.engine.segments.summaries import summarise
from recommender.engine.testing import shop_of


def test_products_without_names_are_grouped_by_who_buys_them():
    _, groups = summarise(shop_of([range(10)] * 3 + [range(10, 20)] * 3))
    assert sorted(group.members.tolist() for group in groups) == [list(range(10)), list(range(10, 20))]
