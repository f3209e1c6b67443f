from recommender.models import Rule
from recommender.serving import rank
from tests.fashion_shop.models import Variant


def test_variants_of_their_own_model_move_with_their_garment(garments):
    Rule.objects.create(action="pin", product=garments["Shirt"].pk)
    variants = Variant.objects.order_by("sku")

    for products in (variants, list(variants)):
        ranked = [variant.sku for variant in rank(products)]

        assert ranked[:3] == ["SHIRT-M", "SHIRT-S", "BELT-M"]
        assert len(ranked) == 16
