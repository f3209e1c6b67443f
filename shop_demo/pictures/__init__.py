"""Draws a product from its title: one word chooses the thing, and another its colour."""

import re
import tomllib
from colorsys import hls_to_rgb, rgb_to_hls
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

_FRAME = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 200" width="600" height="600"'
    ' stroke-linecap="round" stroke-linejoin="round" stroke-width="0">'
    '<path d="M0 0h200v200H0z" fill="{wall}"/><path d="M0 150h200v50H0z" fill="{floor}"/>'
    '<ellipse cx="100" cy="163" rx="54" ry="5" fill="{dark}" opacity=".16"/>{thing}</svg>'
)


def draw(title: str, number: int, category: str = "") -> str:
    """An SVG. Where no word names a thing it shows a parcel, and where none is a colour `number` picks it."""
    book, words = _book(), _words(title)
    paints = book["colours"]
    spare = list(paints.values())[number % book["house_colours"]]
    palette = _shades(next((paints[word] for word in words if word in paints), spare)) | book["materials"]
    # In English the last noun names the thing: a "tea towel" is no tea.
    nouns = (noun for word in reversed(_words(category) + words) for noun in (word, word.removesuffix("s")))
    thing = next((_things()[noun] for noun in nouns if noun in _things()), book["parcel"])
    initials = escape("".join(word[0] for word in words[:2]).upper())
    return _FRAME.format(thing=thing.format(initials=initials, **palette), **palette)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _shades(colour: str) -> dict[str, str]:
    hue, light, saturation = rgb_to_hls(*(channel / 255 for channel in bytes.fromhex(colour[1:])))
    levels = {"dark": light * 0.72, "light": (light + 0.9) / 2, "wall": 0.91, "floor": 0.86}
    return {"main": colour} | {
        name: "#"
        + bytes(round(255 * channel) for channel in hls_to_rgb(hue, level, min(saturation, 0.42))).hex()
        for name, level in levels.items()
    }


@cache
def _book() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("drawings.toml").read_text("utf-8"))


@cache
def _things() -> dict[str, str]:
    return {word: svg for words, svg in _book()["things"].items() for word in words.split()}
