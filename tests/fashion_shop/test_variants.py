import inspect

import pytest
from django.core import checks
from django.core.management import call_command
from django.http import QueryDict
from django.utils import timezone

from recommender.admin.audiences import AudienceForm
from recommender.catalog import Purchase
from recommender.models import Event
from recommender.serving import recommend
from recommender.testing import widgets_on
from recommender.tracking import track
from recommender.tracking.orders import pull_orders
from tests.fashion_shop.catalog import FashionCatalog
from tests.fashion_shop.models import Garment, SoldLine, Variant
from tests.test_manual import ROOT, samples

SHIRT_S = ("1", "variant:8")


def stored():
    return list(Event.objects.order_by("pk").values_list("product", "variant"))


def selling(*products):
    def purchases(catalog, since):
        for order, product in enumerate(products):
            yield Purchase(order=order, product=product, placed_at=timezone.now())

    return purchases


def import_file(folder, references):
    rows = [f"{order},ann,{one},2026-03-14" for order, one in enumerate(references, 1)]
    (folder / "orders.csv").write_text("\n".join(["order_id,customer_id,sku,date", *rows]))
    call_command("recommender_import", folder / "orders.csv", verbosity=0)


def test_orders_of_variants_teach_the_cart_widget(client, variants, train, django_user_model):
    pairs = [("SHIRT-S", "HAT-M"), ("SHIRT-M", "HAT-S"), ("DRESS-S", "BELT-M"), ("COAT-S", "TIE-S")]
    for order in range(40):
        user = django_user_model.objects.create(username=f"customer-{order}")
        for sku in pairs[order % 4]:
            SoldLine.objects.create(order=order, variant=variants[sku], user=user)
    train()

    page = client.post("/cart/", {"sku": "DRESS-M"}, follow=True)

    assert "/garments/4/" in widgets_on(client, page)["cart"]


@pytest.mark.parametrize("as_sku", [False, True])
def test_track_takes_a_variant_or_its_sku(variants, as_sku, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        track(None, "cart", "SHIRT-S" if as_sku else variants["SHIRT-S"], customer="ann")
    assert stored() == [SHIRT_S]


def test_a_purchase_takes_a_variant_its_sku_or_a_product(garments, variants, change_catalog):
    change_catalog(purchases=selling(variants["SHIRT-S"], "SHIRT-S", garments["Hat"]))
    pull_orders()
    assert stored() == [SHIRT_S, SHIRT_S, ("8", "")]


def test_a_number_that_could_be_a_variant_is_not_taken_for_a_product(variants, change_catalog, caplog):
    change_catalog(purchases=selling(variants["SHIRT-S"].pk, "NO-SUCH"))
    pull_orders()
    assert stored() == []
    assert "8 is the primary key of a product and of a variant" in caplog.text
    assert "No variant has the reference 'NO-SUCH'" in caplog.text
    assert "Left out 2 order lines in all" in caplog.text


def test_undeclared_variants_are_counted_and_the_cure_is_named(variants, change_catalog, caplog):
    change_catalog(variants=None, purchases=selling(*[variants["HAT-S"]] * 30))
    pull_orders()
    assert "variants = Variant.objects.all() and variant_parent_field = 'garment'" in caplog.text
    assert "Left out 30 order lines in all" in caplog.text


def test_a_cart_of_variants_leaves_out_their_own_garments(garments, variants):
    for cart in ([variants["SHIRT-S"]], ["SHIRT-S", "DELETED-S"], [1]):
        offered = {one.product for one in recommend("similar", products=cart)}
        assert offered == set(garments.values()) - {garments["Shirt"]}


def test_a_garment_is_shown_while_any_size_is_in_stock(garments):
    Variant.objects.filter(sku__in=["HAT-S", "HAT-M", "TIE-S"]).update(stock=0)
    offered = [one.product.name for one in recommend("for-you")]
    assert sorted(offered) == sorted(garments.keys() - {"Hat"})


def test_a_file_names_variants_in_any_letter_case(variants, tmp_path):
    import_file(tmp_path, ["SHIRT-S", "hat-m"])
    assert stored() == [SHIRT_S, ("8", "variant:9")]


@pytest.mark.parametrize(("other", "meant"), [("HAT-M", SHIRT_S), ("3", ("5", ""))])
def test_a_files_other_rows_say_what_a_shared_reference_means(variants, tmp_path, other, meant):
    Variant.objects.filter(sku="SHIRT-S").update(sku="5")
    import_file(tmp_path, ["5", other])
    assert stored()[0] == meant


def test_in_the_api_a_cart_holds_variants_and_a_page_shows_a_product(client, variants, django_user_model):
    Variant.objects.filter(sku="SHIRT-S").update(sku="5")
    client.force_login(django_user_model.objects.create(username="ann"))
    for kind, reference in [("cart", "5"), ("view", "5"), ("view", "HAT-M")]:
        client.post("/recommender/api/v1/events/", {"kind": kind, "product": reference}, "application/json")
    assert stored() == [SHIRT_S, ("5", ""), ("8", "variant:9")]

    cards = client.get("/recommender/api/v1/lists/similar/?product=HAT-M").json()["recommendations"]
    assert {card["product"] for card in cards} == set("1234567")


@pytest.mark.parametrize(
    ("members", "errors"),
    [
        ({}, []),
        ({"variants": None}, ["E015"]),
        ({"variants": Variant}, ["E015"]),
        ({"variants": Garment.objects.all()}, ["E015"]),
        ({"variant_parent_field": "size"}, ["E016"]),
        ({"variant_reference_field": "garment"}, ["E017"]),
        ({"variant_reference_field": "pk"}, ["E018"]),
    ],
)
def test_system_checks(change_catalog, members, errors):
    change_catalog(**members)
    found = checks.run_checks(tags=["recommender"])
    assert [one.id.removeprefix("recommender.") for one in found] == errors


def test_this_shop_is_the_manuals():
    (sample,) = samples(ROOT / "docs/variants.md", "python")
    assert sample[sample.index("class ") :] == inspect.getsource(FashionCatalog)


def test_the_admin_takes_a_picked_product_for_no_variants_sku(garments):
    garments["Hat"].variants.create(pk=99, sku=str(garments["Coat"].pk), size="L")

    form = AudienceForm(None, QueryDict(f"product={garments['Coat'].pk}"))

    assert form.is_valid()
    assert form.target.product == garments["Coat"]
