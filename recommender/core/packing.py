"""Packs lists of strings into bytes. The strings that impressions mostly hold take the fewest.

A string becomes one item, whose first byte says what follows. Equal strings become equal items.

    00 to 7F, and 1 more byte     a whole number below 2**15
    80 to BF, and 2 more bytes    a whole number below 2**22
    C0 to FA                      one of `_COMMON_WORDS`
    FB, and 4 bytes               a whole number below 2**32
    FC, and 16 bytes              a UUID
    FD, the UTF-8 text, and FD    any other string. UTF-8 has no byte FD.
    FE                            the end of a list

The format is stored: never change what a byte means.
"""

import re
from collections.abc import Iterable
from uuid import UUID

END_OF_LIST = b"\xfe"

_MEDIUM_NUMBER = 0x80
_FIRST_WORD = 0xC0
_LARGE_NUMBER = b"\xfb"
_UUID = b"\xfc"
_TEXT = b"\xfd"
_ITEM = re.compile(rb"[\x00-\x7f].|[\x80-\xbf]..|\xfb.{4}|\xfc.{16}|\xfd[^\xfd]*\xfd|.", re.DOTALL)

# Only these spellings come back unchanged from a number or a UUID.
_NUMBER_SPELLING = re.compile(r"[1-9][0-9]{0,9}")
_UUID_SPELLING = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# A word is stored as its position. Add new ones at the end, up to 59 in all.
_COMMON_WORDS = (
    *("", "0", "untrained", "broken", "short", "busy"),
    *("for-you", "discover", "similar", "bought-together", "cart", "buy-again", "trending"),
    *("recently-viewed", "new-arrivals", "listing", "audience", "product-group"),
    *("auto", "interleaved", "item-cf", "content"),
)
_WORD_ITEMS = {word: bytes([_FIRST_WORD + position]) for position, word in enumerate(_COMMON_WORDS)}


def pack(lists: Iterable[Iterable[str]]) -> bytes:
    items: list[bytes] = []
    for strings in lists:
        items += map(_encode, strings)
        items.append(END_OF_LIST)
    return b"".join(items)


def unpack(packed: bytes) -> list[list[str]]:
    lists = []
    strings: list[str] = []
    for item in split(packed):
        if item == END_OF_LIST:
            lists.append(strings)
            strings = []
        else:
            strings.append(decode(item))
    return lists


def split(packed: bytes) -> list[bytes]:
    """Returns the items, which can be compared and counted without being decoded."""
    return _ITEM.findall(packed)


def decode(item: bytes) -> str:
    """Returns the string of any item but `END_OF_LIST`."""
    if item[0] < _FIRST_WORD:
        return str(int.from_bytes(bytes([item[0] & ~_MEDIUM_NUMBER]) + item[1:]))
    if item.startswith(_LARGE_NUMBER):
        return str(int.from_bytes(item[1:]))
    if item.startswith(_UUID):
        return str(UUID(bytes=item[1:]))
    if item.startswith(_TEXT):
        return item[1:-1].decode(errors="surrogatepass")
    return _COMMON_WORDS[item[0] - _FIRST_WORD]


def _encode(string: str) -> bytes:
    if _NUMBER_SPELLING.fullmatch(string):
        number = int(string)
        if number < 2**15:
            return number.to_bytes(2)
        if number < 2**22:
            return (_MEDIUM_NUMBER << 16 | number).to_bytes(3)
        if number < 2**32:
            return _LARGE_NUMBER + number.to_bytes(4)
    if string in _WORD_ITEMS:
        return _WORD_ITEMS[string]
    if _UUID_SPELLING.fullmatch(string):
        return _UUID + bytes.fromhex(string.replace("-", ""))
    return _TEXT + string.encode(errors="surrogatepass") + _TEXT
