from recommender.core.attributes import is_public_attribute
from tests.shop.catalog import ShopCatalog


def test_a_part_of_a_public_name_stays_private_where_text_was_given_for_the_list(monkeypatch):
    monkeypatch.setattr(ShopCatalog, "public_attributes", "cost_band")

    assert is_public_attribute("cost_band")
    assert not is_public_attribute("cost")
