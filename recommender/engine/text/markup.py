"""Removes from a description what a shopper does not read."""

import html
import re

_MAX_LENGTH = 1_000_000  # characters; an editor may embed whole pictures

_INVISIBLE = re.compile(
    r"<!--.*?(?:-->|$)|<(script|style|svg|template)\b.*?(?:</\1\s*>|$)", re.DOTALL | re.IGNORECASE
)
# A quoted attribute may hold ">".
_ATTRIBUTES = r"""(?:[^<>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+"""
_INLINE_TAG = re.compile(rf"</?(?:a|b|em|font|i|span|strong|sub|sup|u)\b{_ATTRIBUTES}>", re.IGNORECASE)
_OTHER_TAG = re.compile(rf"</?[a-zA-Z!?]{_ATTRIBUTES}>")
# As page builders write them: [vc_row], [caption id="7"], [/caption]. "[Red]" is text.
_SHORTCODE = re.compile(r"\[(?:/[a-z][\w-]*+|[a-z]++_[^\[\]]*+|[a-z][^\[\]=]*+=[^\[\]]*+)\]")
_URL = re.compile(r"https?://[^\s)]++")


def plain_text(text: str) -> str:
    """Returns the text without HTML, shortcodes and URLs. A full stop stands where a block ended."""
    text = _INVISIBLE.sub(" ", text[:_MAX_LENGTH])
    text = _INLINE_TAG.sub("", text)
    blocks = _OTHER_TAG.split(_SHORTCODE.sub("<br>", text))
    text = ". ".join(block.strip() for block in blocks if block.strip())
    return " ".join(html.unescape(_URL.sub(" ", text)).split())
