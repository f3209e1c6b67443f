import pytest

from recommender.engine.data import Dataset, Events, Product, Review
from recommender.engine.text.keywords import keywords
from recommender.engine.text.tf_idf import text_neighbours
from recommender.engine.text.vectors import product_vectors


def catalogue(*titles, **rest):
    return Dataset([Product(str(n), title) for n, title in enumerate(titles)], Events.of(), 0, **rest)


def test_rake_ranks_phrases_by_degree_over_frequency():
    # green: (3 + 1) / 2, tea: (3 + 2) / 2, loose: 3, pot: 2
    assert keywords(["Loose green tea in a tea pot, and green"]) == ["loose green tea", "tea pot", "green"]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "<p>A <b>small</b> computer case &amp; lid</p><style>p {top: 0}</style>",
            "small computer case|lid",
        ),
        ("en", "Coffee 5 oz, 2-pack, 10x20cm, 1.5 L 😀", "coffee"),
        ("en", "It is not waterproof", "not-waterproof"),
        ("en", "Candles and a candle", "candles"),
        ("en", "MP3 player for the PS4", "mp3 player|ps4"),
        ("de", "Große Uhr für Damen, ohne Batterie, 3er", "große uhr|damen|ohne-batterie"),
        ("fr", "Robe d’été en coton, sans manches, 75 cl", "robe|été|coton|sans-manches"),
        ("ja", "北海道産のりんごを使ったジュース ５００ｍｌ 12本入り", "北海道産|りんご|使|ジュース"),
        ("es", "Taza de cerámica", "taza|cerámica"),
        ("xx", "हिंदी किताब", "हिंदी किताब"),
        ("en", "", ""),
    ],
)
def test_keywords(language, text, expected):
    assert set(keywords([text], language)) == set(filter(None, expected.split("|")))


@pytest.mark.parametrize(
    ("language", "titles"),
    [
        ("en", ["Scented candles", "Garden hose", "Candle holder", "Bike pump"]),
        ("de", ["Kerzen mit Duft", "Schlauch mit Düse", "Rote Kerze", "Pumpe"]),
        ("fr", ["Bougies de cire", "Tuyau de jardin", "Bougie rouge", "Pompe"]),
        ("ja", ["電気ケトル", "園芸用のホース", "ステンレスケトル", "自転車の空気入れ"]),
    ],
)
def test_the_nearest_product_shares_a_root(language, titles):
    table = text_neighbours(product_vectors(catalogue(*titles, language=language)), 3)
    assert table.neighbour[0, table.weight[0] > 0].tolist() == [2]


def test_reviews_describe_products_that_have_no_name():
    reviews = [
        Review(0, 0, "Warm guitar strings"),
        Review(1, 0, "A loud drum"),
        Review(2, 0, "These strings last"),
    ]
    assert text_neighbours(product_vectors(catalogue("", "", "", reviews=reviews)), 1).neighbour[0, 0] == 2
