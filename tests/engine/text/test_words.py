import pytest

from recommender.engine.text.markup import plain_text
from recommender.engine.text.terms import model_number
from recommender.engine.text.words import words


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<STYLE>p {top: 0}</STYLE><p>Oak <b>sto</b>ol</p><p>Solid</p>", "Oak stool. Solid"),
        ("<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->Oak", "Oak"),
        ('<img alt="a > b" src="data:image/png;base64,' + "A" * 50_000 + '">Oak', "Oak"),
        ('[vc_row][caption id="7"]Oak [Red][/caption]', "Oak [Red]"),
        ("Oak&nbsp;&amp; ash https://example.com/oak.jpg", "Oak & ash"),
        ("For dogs <5 kg and >2 years", "For dogs <5 kg and >2 years"),
    ],
    ids=["style", "word processor", "embedded picture", "shortcodes", "entities", "no markup"],
)
def test_plain_text(markup, expected):
    assert plain_text(markup) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B&Q drill", ["b&q", "drill"]),
        ("Salt&Pepper mill", ["salt", "pepper", "mill"]),
        ("L.A. Colors", ["l.a", "colors"]),
        ("เคสiPhone", ["เคส", "iphone"]),
        ("등산화", ["등산", "산화"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Strap for Pacer 7, black", "pacer 7"),
        ("Cover for Pacer 7a 64GB", "pacer 7a"),
        ("Flour 500g", ""),
        ("Toner TN2420 black", "tn2420"),
        ("Set of 3 tins", ""),
        ("Shampoo 250 ml", ""),
        ("12 pencils", ""),
    ],
)
def test_model_number(title, expected):
    assert model_number(title, {"of", "for"}) == expected


@pytest.mark.parametrize("piece", ["<", "<script", "<a x='", "<!--", "[a", "1.", "1", "a&"])
def test_a_long_odd_text_has_few_distinct_words(piece):
    assert len(set(words(piece * 30_000))) <= 2
