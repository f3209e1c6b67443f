"""What a shop with no history finds alike, both among its trained products and for a new one."""

import numpy as np
import pytest

from recommender.engine.algorithms.auto import Auto
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.items.text_index import TextIndex
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import Purpose

# In each catalogue, the first title belongs with the third.
CATALOGUES = {
    "german": ["Wanderrucksack", "Gartenschlauch", "Schulrucksack blau", "Stehlampe"],
    "dutch": ["Regenjas", "Tuinslang", "Kinderregenjas", "Bureaulamp"],
    "thai": ["แก้วกาแฟเซรามิก", "ร่มกันฝน", "แก้วกาแฟสแตนเลส", "โคมไฟตั้งโต๊ะ"],
    "chinese": ["不锈钢保温杯", "折叠雨伞", "儿童保温杯", "台灯"],
    "korean": ["남성등산화", "접이식우산", "여성등산화", "책상"],
    "initials": ["B&Q drill", "Q&B lamp", "B&Q saw", "Rug"],
    "digit in a brand": ["3M tape", "2M lamp", "3M hooks", "Rug"],
    "model": ["Pacer 7 strap", "Pacer 8 dock", "Pacer 7 charger", "Pacer 9 film"],
}


@pytest.mark.parametrize("titles", CATALOGUES.values(), ids=CATALOGUES)
def test_the_product_that_names_the_same_thing_is_the_most_similar(titles):
    products = [Product(title, title) for title in titles]
    model = Model.fit(Auto(), Dataset(products, Events.of(), 0))
    (similar,) = model.rank([Query(Purpose.SIMILAR, 0, context=np.array([0]))])
    assert similar.product[0] == 2

    like_a_new_one, _ = TextIndex.of(products[1:]).like(products[0], 1)
    assert like_a_new_one.tolist() == [1]


def test_shared_markup_makes_nothing_alike_and_hides_nothing():
    styles = "<style>" + ".box {margin: auto}" * 1000 + "</style>"
    texts = [f"{styles}<p>Linen apron</p>", f"{styles}<p>Brass lamp</p>", "An apron of linen", "Wool rug"]
    products = [Product(str(number), text=text) for number, text in enumerate(texts)]
    alike, _ = TextIndex.of(products).like(products[0], 4)
    assert alike.tolist() == [0, 2]


def test_a_shared_name_does_not_make_another_kind_of_product_a_substitute():
    listed = [
        ("Nova", "Hats"),
        ("Nova", "Goggles"),
        ("Marlow", "Hats"),
        ("Ridge", "Goggles"),
        ("Pike", "Skis"),
    ]
    products = [Product(str(n), title, categories=[category]) for n, (title, category) in enumerate(listed)]
    model = Model.fit(Auto(), Dataset(products, Events.of(), 0))
    (similar,) = model.rank([Query(Purpose.SIMILAR, 0, context=np.array([0]))])
    assert similar.product[0] == 2


@pytest.mark.parametrize("pattern", ["{} - {}", "{}, {}", "{} ({})"])
def test_a_shared_colour_counts_for_less_than_being_the_same_kind_of_thing(pattern):
    names = ["Slim Jeans", "Straight Jeans", "Linen Shirt", "Oxford Shirt", "Wool Coat", "Rain Coat"]
    titles = [pattern.format(name, colour) for name in names for colour in ("Navy", "Olive", "Sand")]
    model = Model.fit(Auto(), Dataset([Product(title, title) for title in titles], Events.of(), 0))
    query = Query(Purpose.SIMILAR, 0, context=np.array([0]), count=5, shown=5, diversity=0.4)
    (similar,) = model.suggest([query])
    assert {one.key for one in similar} == set(titles[1:6])


def test_a_brands_other_cut_is_no_near_copy():
    names = ["Wrap Dress", "Midi Dress", "Wool Socks", "Rain Coat"]
    titles = [f"Alder {name} - {colour}" for name in names for colour in ("Navy", "Olive", "Sand")]
    model = Model.fit(Auto(), Dataset([Product(one, one, brand="Alder") for one in titles], Events.of(), 0))
    query = Query(Purpose.SIMILAR, 0, context=np.array([0]), count=2, shown=2, diversity=1)
    (similar,) = model.suggest([query])
    assert [one.key.split()[1] for one in similar] == ["Wrap", "Midi"]
