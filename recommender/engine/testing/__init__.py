"""For the tests of an algorithm, built in or a shop's own."""

from recommender.engine.testing.contract import check_algorithm, reloaded
from recommender.engine.testing.shops import NOW, TASTES, sample_shop, shop_of, taste_of

__all__ = ["NOW", "TASTES", "check_algorithm", "reloaded", "sample_shop", "shop_of", "taste_of"]
