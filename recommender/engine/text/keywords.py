"""RAKE: a text's key phrases are its runs of content words, ranked by how many words each word runs with."""

import re
from collections.abc import Iterable

from rake_nltk import Rake

from recommender.engine.text.languages import Language, language_of
from recommender.engine.text.words import BREAK, tokens

_ENDING = re.compile("[\u3041-\u3096]{1,2}")  # so few hiragana are a particle or an inflection


def keywords(texts: Iterable[str], language: str = "en") -> list[str]:
    """Returns the distinct key phrases of the texts, best first, in the spelling that came first."""
    rules = language_of(language)
    spelling: dict[str, str] = {}  # by stem

    def stems(text: str) -> list[str]:
        written = _content_words(tokens(text), rules)
        found = [rules.stem(word) for word in written]
        for stem, word in zip(found, written, strict=True):
            spelling.setdefault(stem, word)
        return found

    rake = Rake(stopwords={BREAK}, punctuations={BREAK}, word_tokenizer=stems)
    rake.extract_keywords_from_sentences(list(texts))
    phrases = []
    for stemmed in dict.fromkeys(rake.get_ranked_phrases()):
        phrases.append(" ".join(spelling.get(stem, stem) for stem in stemmed.split()))
    return phrases


def _content_words(words: list[str], rules: Language) -> list[str]:
    """Stop words become breaks. A negation joins its word, as "not waterproof" is not "waterproof"."""
    content = []
    for before, word in zip([BREAK, *words], words, strict=False):
        if word in rules.stop_words or word == BREAK or _ENDING.fullmatch(word):
            content.append(BREAK)
        else:
            content.append(f"{before}-{word}" if before in rules.negations else word)
    return content
