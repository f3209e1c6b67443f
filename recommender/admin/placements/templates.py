"""Finds the tags in the shop's templates that pass `count`, and so overrule the owner's number."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from django.template import engines
from django.template.backends.django import DjangoTemplates

from recommender.core.errors import log_errors
from recommender.core.runtime import worker

_CACHE_SECONDS = 10
_SUFFIXES = (".html", ".htm", ".txt", ".jinja", ".jinja2", ".j2")

_COMMENT = re.compile(r"{#.*?#}|{%\s*comment\b.*?{%\s*endcomment\s*%}", re.DOTALL)
# Django's tag or Jinja2's function, with the placement as a literal.
_TAG = re.compile(
    r"""{[%{]-?\s*recommendations[\s(]+["'](?P<slug>[\w-]+)["'](?P<options>.*?)[%}]}""", re.DOTALL
)
_COUNT = re.compile(r"""\bcount\s*=\s*["']?([\w.]+)""")


class CountOverride(NamedTuple):
    slug: str
    template: str
    value: str  # as written: a number or a variable


@worker.memoize(1, seconds=_CACHE_SECONDS)
def count_overrides() -> list[CountOverride]:
    """Reads the templates' files, so that the shop's pages need not report anything."""
    overrides: list[CountOverride] = []
    for name, path in _template_files():
        with log_errors(f"read the template {name}"):
            source = path.read_text(encoding="utf-8", errors="replace")
            overrides += _overrides_in(name, source)
    return list(dict.fromkeys(overrides))


def _overrides_in(name: str, source: str) -> Iterator[CountOverride]:
    if "recommendations" not in source:
        return
    for tag in _TAG.finditer(_COMMENT.sub("", source)):
        count = _COUNT.search(tag["options"])
        if count:
            yield CountOverride(tag["slug"], name, count[1])


def _template_files() -> Iterator[tuple[str, Path]]:
    """Yields the name and the file of each template."""
    for directory in _template_directories():
        for path in sorted(directory.rglob("*")):
            if path.suffix in _SUFFIXES and path.is_file():
                yield path.relative_to(directory).as_posix(), path


def _template_directories() -> list[Path]:
    directories: list[str | PathLike[str]] = []
    for backend in engines.all():
        directories += backend.template_dirs
        # A shop that lists its loaders does not set APP_DIRS.
        if isinstance(backend, DjangoTemplates):
            for loader in backend.engine.template_loaders:
                if hasattr(loader, "get_dirs"):
                    directories += loader.get_dirs()
    return list(dict.fromkeys(map(Path, directories)))
