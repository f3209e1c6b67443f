"""What is known of a language: its stop words, negations and stemmer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import stopwordsiso
from nltk.stem.snowball import SnowballStemmer

# The usual lists hold words that shops sell by: "computer", "case", "top", "Uhr", "été".
_STOP_WORDS = {
    "en": """a about after again all also am an and another any anything are aren't as at be because been
        before being between both but by can can't could couldn't d did didn't do does doesn't don't during
        each either even ever every few for from get gets got had has have haven't having he her here him his
        how however i i'm if in into is isn't it its itself just ll m many may me might more most much must my
        nor of on once only onto or other our ours per quite rather re really s same shall she should since so
        some something still such t than that the their them then there these they this those though through
        to too until upon us ve very via was wasn't we were what when where whether which while who whom whose
        why will with within won't would wouldn't yet you your yours""",
    "de": """aber alle allem allen aller alles als also am an auch auf aus bei beim bin bis da damit dann das
        dass dein deine dem den denn der des die dies diese diesem diesen dieser dieses doch du durch ein eine
        einem einen einer eines er es etwas für gegen habe haben hat hatte hier ich ihm ihn ihnen ihr ihre
        ihrem ihren ihrer im in ins ist jede jedem jeden jeder jedes kann können man mehr mein meine mich mir
        mit muss nach noch nur ob oder pro schon sehr sein seine sich sie sind so sowie über um und uns unser
        unsere unter vom von vor war waren was weil wenn wer werden wie wir wird wo wurde zu zum zur""",
    "fr": """a à afin ai ainsi alors après au aussi aux avait avant avec avez avoir avons c ça car ce cela
        celle celui ces cet cette ceux chaque chez comme d dans de depuis des donc dont du elle elles en
        encore entre est et était être eux il ils j je l la le les leur leurs lui m ma mais me même mes moi
        mon n ne nos notre nous on ont ou où par peu peut plus pour qu quand que qui s sa se ses si son sont
        sous sur t ta te tes tous tout toute toutes très tu un une vers vos votre vous y""",
}
_NEGATIONS = {
    "en": "no non not never without",
    "de": "nicht kein keine keinen ohne",
    "fr": "non pas sans",
    "es": "no sin",
    "it": "non senza",
    "nl": "niet geen zonder",
    "pt": "não sem",
}
_QUANTITY_WORDS = "oz ounce ounces gram grams lb lbs kg ml cm mm pcs"
_STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip


@dataclass(frozen=True)
class Language:
    stop_words: frozenset[str]
    negations: frozenset[str]
    stem: Callable[[str], str]


@cache
def language_of(code: str) -> Language:
    """Returns the language of an ISO 639-1 code. In one that is unknown, every word counts as it stands."""
    negations = frozenset(_NEGATIONS.get(code, "").split())
    listed = _STOP_WORDS.get(code, "").split() or stopwordsiso.stopwords(code)
    stop_words = frozenset({*listed, *_QUANTITY_WORDS.split(), *negations})
    stem = lru_cache(100_000)(SnowballStemmer(_STEMMERS[code]).stem) if code in _STEMMERS else str
    return Language(stop_words, negations, stem)
