"""`demo_load_products`, run as the demo's users run it."""

import json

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


SHOPIFY_STOCK = b"""\
Handle,Title,Status,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,\
Variant Price,Variant Compare At Price
s-draft,Draft,draft,,shopify,4,deny,5,
s-gone,Gone,active,,shopify,-2,deny,5,
s-gone,,,,,,,,
s-uncounted,Uncounted,active,,,0,deny,5,8
s-ordered,Ordered,active,,shopify,0,continue,5,
s-sizes,Sizes,active,s-small,shopify,0,deny,5,
s-sizes,,,,shopify,3,deny,5,
"""
WOOCOMMERCE_STOCK = b"""\
SKU,Name,Published,Visibility in catalog,In stock?,Stock,Sale price,Regular price,Parent
w-draft,Draft,-1,visible,1,2,,5,
w-hidden,Hidden,1,hidden,1,2,,5,
w-gone,Gone,1,visible,0,,,5,
w-ordered,Ordered,1,visible,backorder,0,4,5,
w-sizes,Sizes,1,visible,1,,,,
w-small,Small,0,visible,1,7,,5,w-sizes
w-large,Large,1,visible,1,3,,5,w-sizes
"""


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SHOPIFY_STOCK, {"s-uncounted": (1000, 8), "s-ordered": (1000, None), "s-sizes": (3, None)}),
        (WOOCOMMERCE_STOCK, {"w-ordered": (1000, 5), "w-sizes": (3, None)}),
    ],
    ids=["shopify", "woocommerce"],
)
def test_only_what_is_published_and_in_stock_is_on_sale(demo, content, expected):
    problems, loaded = load(demo, content)
    on_sale = demo.rows(
        "select sku, stock, former_price from shop_demo_product "
        "where is_published and stock > 0 and parent_id is null"
    )
    skus = {row[0] for row in loaded}
    assert problems == ""
    assert {sku: (stock, was) for sku, stock, was in on_sale if sku in skus} == expected


PLAIN_ATTRIBUTES = b"""\
SKU;Title;Category;Also in;Gender;Size;Weight
a-1;Boot;Boots;Sale | Gifts>For her;Women;9, 9,5;2
"""
SHOPIFY_ATTRIBUTES = b"""\
Handle,Title,Option1 Name,Option1 Value,Variant SKU,Google Shopping / Gender
a-2,Glove,Size,S,,male
a-2,,,M,,
a-2,,,L,a-2-l,
a-plain,Wax,Title,Default Title,,
"""
WOOCOMMERCE_ATTRIBUTES = b"""\
SKU,Name,Categories,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible
a-3,Tee,"Sale, Clothing > Tops",,Color,"Blue, Red",1
a-3-red,Tee - Red,,a-3,Color,Red,
"""


@pytest.mark.parametrize(
    ("content", "sku", "also_in", "attributes"),
    [
        (PLAIN_ATTRIBUTES, "a-1", ["Sale", "Gifts > For her"], {"gender": ["Women"], "size": ["9", "9,5"]}),
        (SHOPIFY_ATTRIBUTES, "a-2", [], {"gender": ["male"], "size": ["S", "M", "L"]}),
        (SHOPIFY_ATTRIBUTES, "a-plain", [], {}),
        (WOOCOMMERCE_ATTRIBUTES, "a-3", ["Sale"], {"colour": ["Blue", "Red"]}),
    ],
    ids=["plain", "shopify", "shopify without options", "woocommerce"],
)
def test_attributes_and_further_categories_are_kept(demo, content, sku, also_in, attributes):
    load(demo, content)
    (row,) = demo.rows("select also_in, attributes from shop_demo_product where sku = ?", sku)
    assert [json.loads(cell) for cell in row] == [also_in, attributes]
