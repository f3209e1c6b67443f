import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_file
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po
from django.template import Context, Template
from django.utils import translation

import recommender
from recommender.models.placements import BUILT_IN_PLACEMENTS, LISTING

PACKAGE = Path(recommender.__file__).parent
HEADINGS = {
    "de": "Für Sie empfohlen",
    "es": "Recomendado para ti",
    "fr": "Recommandé pour vous",
    "it": "Consigliati per te",
    "nl": "Aanbevolen voor jou",
    "pt": "Recomendado para si",
}


def shoppers_texts():
    texts = {title for slug, (title, *_rest) in BUILT_IN_PLACEMENTS.items() if slug != LISTING}
    for name in ("serving/reasons.py", "serving/widgets/html.py", "contrib/oscar/sorting.py"):
        texts.update(message for _line, message, *_rest in extract_from_file("python", PACKAGE / name))
    for path in PACKAGE.glob("templates/recommender/*.html"):
        as_python = translation.templatize(path.read_text())
        texts.update(re.findall(r"gettext\(u?'(.+?)'\)", as_python))
    return texts


def messages(catalogue):
    return {message.id: message.string for message in catalogue if message.id}


@pytest.mark.parametrize("language", HEADINGS)
def test_all_that_shoppers_read_is_translated_and_compiled(language):
    folder = PACKAGE / "locale" / language / "LC_MESSAGES"
    with (folder / "django.po").open("rb") as source, (folder / "django.mo").open("rb") as compiled:
        translated = messages(read_po(source))
        assert messages(read_mo(compiled)) == translated

    assert translated.keys() == shoppers_texts()
    for text, translated_text in translated.items():
        assert re.findall(r"%\S*?s", translated_text) == re.findall(r"%\S*?s", text)


@pytest.mark.usefixtures("products")
@pytest.mark.parametrize("language", HEADINGS)
def test_a_widget_speaks_its_pages_language(client, language):
    with translation.override(language):
        page = Template('{% load recommender %}{% recommendations "for-you" show_more=True %}').render(
            Context()
        )
    signed = re.findall(r'data-recommender-widget="([^"]+)"', page)

    (html,) = client.post("/recommender/widgets/", {"widgets": signed}, "application/json").json()["widgets"]

    assert HEADINGS[language] in html
    assert "Show more" not in html
    assert "From our range" not in html
