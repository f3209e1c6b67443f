import re
from urllib.request import urlopen
from xml.etree import ElementTree

import pytest

from shop_demo.pictures import draw
from tests.demo.running import Demo

TASTES = {
    "coffee-lover": "Coffee & Tea",
    "gardener": "Garden",
    "hiker": "Outdoors",
    "home-cook": "Kitchen",
    "writer": "Stationery",
    "decorator": "Living",
}


def read(url):
    with urlopen(url) as response:
        return response.read().decode()


def test_demo_serves_a_trained_and_labelled_shop(demo):
    assert set(demo.passwords) == {"admin", *TASTES}
    assert demo.count("shop_demo_product") > 300
    assert demo.value("select name from recommender_experiment").startswith("Synthetic")
    assert ("auto",) in demo.rows("select algorithm from recommender_modelversion where status = 'published'")
    with urlopen(demo.url) as response:
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        assert "reviews are synthetic" in response.read().decode()


def test_each_shopper_is_offered_their_own_taste(demo, tmp_path):
    names = {
        f"user:{pk}": name for pk, name in demo.rows("select id, username from auth_user") if name in TASTES
    }
    (tmp_path / "keys").write_text("\n".join(names))
    demo.manage(
        "recommender_export",
        "for-you",
        "--count",
        10,
        "--customers",
        tmp_path / "keys",
        "--output",
        tmp_path / "lists",
    )
    categories = dict(demo.rows("select sku, category from shop_demo_product"))
    offers = [line.split(",") for line in (tmp_path / "lists").read_text().splitlines()[1:]]
    suited = [categories[sku].startswith(TASTES[names[key]]) for key, _, sku, *_ in offers]
    assert len(suited) == 60
    assert sum(suited) > 40


def test_a_second_run_keeps_the_data_and_renews_the_passwords(demo, tmp_path):
    again, tables = (
        demo.copy(tmp_path),
        ("shop_demo_product", "shop_demo_order", "recommender_event", "auth_user"),
    )
    before = [again.count(table) for table in tables]
    with again.serving("--small"):
        assert "Fern" in read(again.url)
    assert [again.count(table) for table in tables] == before
    assert again.passwords["admin"] != demo.passwords["admin"]


def test_files_replace_the_synthetic_shop_only_when_asked(demo, tmp_path):
    products, events = tmp_path / "products.csv", tmp_path / "events.csv"
    products.write_text("product_id,title\n1a,Red <i>mug</i>\n1A,Widget\n")
    events.write_text("customer_id,product_id,event,timestamp\n77,1A,purchase,2020-01-01T10:00:00Z\n")
    own, files = demo.copy(tmp_path), ("--products", products, "--events", events)
    assert "Add --reset" in own.manage("demo", "--no-serve", *files).stderr
    assert own.count("shop_demo_product") > 300

    with own.serving("--reset", *files):
        listing = read(f"{own.url}/products/")
    assert "Red &lt;i&gt;mug&lt;/i&gt;" in listing
    assert "synthetic" not in listing
    assert set(own.passwords) == {"admin", "customer-77"}
    assert (own.count("shop_demo_product"), own.count("recommender_event")) == (2, 1)


def test_a_missing_file_is_named_before_anything_is_made(tmp_path):
    assert "There is no file nothing.csv" in Demo(tmp_path).manage("demo", "--events", "nothing.csv").stderr
    # Django 6's system checks open the database, which leaves an empty one.
    assert not any(b"shop_demo" in file.read_bytes() for file in tmp_path.glob("shop.sqlite3*"))


@pytest.mark.parametrize(("placement", "orders"), [("for-you", 12), ("no-such-widget", 0)])
def test_simulated_shoppers_are_recorded_and_only_a_widget_has_the_effect(demo, tmp_path, placement, orders):
    shop = demo.copy(tmp_path)
    totals = """
        select count(*) from recommender_click
        union all select count(*) from shop_demo_order
        union all select sum(stock) from shop_demo_product
    """
    before = shop.rows(totals)
    nearly_never_or_always = ("--conversion", 2**-20, "--effect", 2**20 - 1)
    result = shop.simulate("--shoppers", 12, "--placement", placement, *nearly_never_or_always)
    clicks = int(re.search(rf"(\d+) clicks, {orders} orders", result.stdout)[1])
    assert clicks > 0
    assert [new - old for (new,), (old,) in zip(shop.rows(totals), before, strict=True)] == [
        clicks,
        orders,
        0,
    ]


def test_every_synthetic_line_has_a_drawing_and_any_title_gives_valid_svg(demo):
    # Other tests add products to this shop, with no brand.
    titles = demo.rows("select title from shop_demo_product where parent_id is null and brand != ''")
    assert titles
    for (title,) in titles:
        assert ElementTree.fromstring(draw(title, 1)).find("{*}text") is None, title
    for title, initials in {"": None, "<b> & {c}": "BC", "招き猫": "招", "\0\x0b zz": "Z"}.items():
        assert ElementTree.fromstring(draw(title, 1)).find("{*}text").text == initials
