"""`demo_load_products`, run as the demo's users run it."""

import pytest

from tests.demo.running import Demo

PLAIN = """\
My products;;;

Product ID;Title;Category;Price (EUR)
00123;Crème brûlée dish;Kitchen>Baking;1.234,50 €
1e5;Whisk;;soon
00123;Again;;
Total;;;1.234,50
""".encode("cp1252")
SHOPIFY = b"""\
Handle,Title,Body (HTML),Vendor,Type,Option1 Value,Variant SKU,Variant Price,Image Src
glove,Glove,"<p>Warm &amp; dry</p><style>p {}</style><ul>
<li>Wool</li></ul>",Acme,Gloves,Small,,20.00,a.jpg
glove,,,,,Large,'007,22.00,
glove,,,,,,,,b.jpg
"""
WOOCOMMERCE = b"""\
ID,Type,SKU,Name,Short description,Description,Sale price,Regular price,Categories,Parent
76,variation,tee-red,Tee - Red,,,15,20,,id:44
44,variable,,Tee,Soft.,,,,"Sale, Clothing > Tops\\, light",
77,variation,tee-blue,Tee - Blue,,,,18,,id:44
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    demo = Demo(tmp_path_factory.mktemp("catalogues"))
    assert demo.manage("migrate", "shop_demo").returncode == 0
    return demo


def load(demo, content):
    (path := demo.home / "products.csv").write_bytes(content)
    last = demo.value("select coalesce(max(id), 0) from shop_demo_product")
    result = demo.manage("demo_load_products", path)
    return result.stderr, demo.rows(
        """select p.sku, p.title, p.description, p.brand, p.category, p.price, parent.sku
        from shop_demo_product p left join shop_demo_product parent on parent.id = p.parent_id
        where p.id > ? order by p.id""",
        last,
    )


def test_a_plain_table(demo):
    problems, rows = load(demo, PLAIN)
    assert rows == [
        ("00123", "Crème brûlée dish", "", "", "Kitchen > Baking", 1234.5, None),
        ("1e5", "Whisk", "", "", "", None, None),
    ]
    assert "Line 5 has the bad price 'soon'" in problems
    assert "line 6: its product id repeats" in problems
    assert load(demo, b"sku,name\n1e5,Large whisk\n") == ("", [])
    assert demo.value("select title from shop_demo_product where sku = '1e5'") == "Large whisk"


def test_shopify(demo):
    assert load(demo, SHOPIFY)[1] == [
        ("glove", "Glove", "Warm & dry\nWool", "Acme", "Gloves", 20, None),
        ("007", "Glove - Large", "", "Acme", "Gloves", 22, "glove"),
    ]


def test_woocommerce(demo):
    assert load(demo, WOOCOMMERCE)[1] == [
        ("44", "Tee", "Soft.", "", "Clothing > Tops, light", 15, None),
        ("tee-red", "Tee - Red", "", "", "Clothing > Tops, light", 15, "44"),
        ("tee-blue", "Tee - Blue", "", "", "Clothing > Tops, light", 18, "44"),
    ]
