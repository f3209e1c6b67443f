import csv

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.template import Context, Template

from recommender.models import Click
from recommender.privacy import forget, set_objection
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import impressions, links, skus
from tests.shop.models import Product


@pytest.fixture
def export(tmp_path):
    def run(placement, *options, keys=None):
        if keys:
            (tmp_path / "keys.txt").write_bytes(keys)
            options = (*options, tmp_path / "keys.txt")
        call_command("recommender_export", placement, *options, "--output", tmp_path / "out.csv", verbosity=0)
        with (tmp_path / "out.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return run


def test_an_export_holds_what_the_pages_would_show(trained, export):
    rows = export("discover", "--count", 3, "--customers", keys=b"\xef\xbb\xbfc1\r\n\r\n c2 \r\nc1\r\n")

    assert list(rows[0]) == ["for", "rank", "product_id", "score", "reason"]
    assert [(row["for"], int(row["rank"]), row["product_id"], row["reason"]) for row in rows] == [
        (customer, rank, one.product.sku, one.reason)
        for customer in ("c1", "c2")
        for rank, one in enumerate(recommend("discover", customer=customer, count=3), 1)
    ]


@pytest.mark.parametrize(
    "keys",
    [
        "Müller\r\n007\r\n".encode("cp1252"),
        "Spring mailing\n\nCustomer ID\nMüller\n007".encode("utf-16"),
        'Name;Customer ID\nAnn;"Müller"\n;\nBob;007\n'.encode(),
    ],
)
def test_a_file_of_keys_as_people_save_it(products, export, keys):
    rows = export("for-you", "--count", 1, "--customers", keys=keys)

    assert [row["for"] for row in rows] == ["Müller", "007"]


def test_a_file_whose_column_of_keys_is_unclear(products, export):
    with pytest.raises(CommandError, match="which of"):
        export("for-you", "--customers", keys=b"c1,Ann\nc2,Bob\n")


@pytest.mark.django_db(transaction=True)
def test_a_long_export_is_spread_over_processes_and_keeps_its_order(trained, export):
    customers = [f"c{number}" for number in range(1500, -1, -1)]

    rows = export("for-you", "--count", 2, "--customers", keys="\n".join(customers).encode())

    assert [row["for"] for row in rows[::2]] == customers
    assert [row["product_id"] for row in rows[-2:]] == skus(recommend("for-you", customer="c0", count=2))


def test_every_customer_but_no_guest(history, client, export):
    client.get("/products/tea-1/")

    assert {row["for"] for row in export("for-you", "--count", 1)} == {f"c{number}" for number in range(120)}


def test_lists_for_products(trained, export, capsys):
    rows = export("bought-together", "--count", 3, "--products", keys=b"tea-1\nghost\n")

    assert [(row["for"], row["product_id"][:3]) for row in rows] == [("tea-1", "tea")] * 3
    assert "ghost" in capsys.readouterr().err


def test_text_stays_text_in_a_spreadsheet(products, export):
    track(None, "view", products["tea-1"], customer="=cmd()")

    assert export("recently-viewed")[0]["for"] == "'=cmd()"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no placement"),
        (["similar"], "--products"),
        (["for-you", "--algorithm", "magic"], "no algorithm"),
        (["for-you", "--algorithm", "item-cf"], "recommender_train --algorithm item-cf"),
        (["for-you", "--customers", "missing.txt"], "missing.txt"),
    ],
)
def test_mistakes_are_named(products, export, arguments, message):
    with pytest.raises(CommandError, match=message):
        export(*arguments)


def test_one_row_a_customer_with_all_that_a_mailing_tool_needs(trained, products, export, client):
    ann = User.objects.create(username="ann", email="ann@example.com")
    track(None, "view", products["tea-1"], customer=ann)
    set_objection("c1", True)
    forget("c2")
    segment = f"\N{BYTE ORDER MARK}customer,email\nuser:{ann.pk},ann@example.com\nc1,\nc2,\n".encode()

    options = "--count", 2, "--base-url", "https://shop.example", "--wide", "--customers"
    own, objector, erased = export("for-you", *options, keys=segment)

    second = recommend("for-you", customer=ann, count=2)[1].product
    assert (own["email"], own["product_id_2"], own["title_2"]) == (ann.email, second.sku, second.title)
    assert float(own["price_2"]) == second.price
    assert objector["url_1"] == f"https://shop.example/products/{objector['product_id_1']}/"
    assert "?rec=" in erased["url_1"]
    assert {impression.person for impression in impressions()} == {f"user:{ann.pk}", ""}
    client.get(own["url_2"].removeprefix("https://shop.example"))
    assert list(Click.objects.values_list("placement", "product")) == [("for-you", str(second.pk))]


def test_a_dry_run_says_how_many_can_be_reached(history, products, tmp_path, capsys):
    track(None, "view", products["tea-1"], customer="guest@example.com")

    call_command("recommender_export", "for-you", "--dry-run", "--output", tmp_path / "out.csv")

    assert capsys.readouterr().out == "1 of 121 customers can be reached by e-mail.\n"
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(("customer", "clicks"), [(None, 1), ("guest@example.com", 1), ("objector", 0)])
def test_an_e_mail_to_a_guest_counts_clicks(trained, client, customer, clicks):
    set_objection("objector", True)
    tag = '{% recommendations "for-you" customer=customer base_url="http://testserver" %}'
    html = Template("{% load recommender %}" + tag).render(Context({"customer": customer}))

    client.get(links(html)[0])

    assert Click.objects.count() == clicks


@pytest.mark.parametrize("brand", ["Tea & Co", "Tea+", "100%25"])
def test_a_filters_value_is_taken_as_it_is(history, export, brand):
    Product.objects.update(brand="Tea")
    Product.objects.filter(sku__startswith="bike").update(brand=brand)

    rows = export("trending", "--count", 2, "--where", f"brand={brand}", "--customers", keys=b"nobody")

    assert [row["product_id"][:4] for row in rows] == ["bike", "bike"]
