"""The menu above our pages: the tabs that this user may open."""

from dataclasses import dataclass, field
from typing import Any

from django.urls import NoReverseMatch, reverse

from recommender.admin.base import sections_for


@dataclass
class Entry:
    label: Any
    url: str
    about: Any = ""
    is_current: bool = False
    children: list["Entry"] = field(default_factory=list)


def menu(request: Any) -> list[Entry]:
    entries: dict[str, Entry] = {}
    tabs = (tab for admin_class in sections_for(request) for tab in admin_class.tabs)
    for tab in sorted(tabs, key=lambda tab: tab.order):
        if url := _url(request, tab.page):
            label = str(tab.group or tab.label)
            entries.setdefault(label, Entry(label, url, tab.about)).children.append(Entry(tab.label, url))
    here = [
        (entry, child)
        for entry in entries.values()
        for child in entry.children
        if request.path.startswith(child.url)
    ]
    for entry in max(here, key=lambda pair: len(pair[1].url), default=()):
        entry.is_current = True
    return list(entries.values())


def _url(request: Any, page: str) -> str:
    """Empty where the shop has unregistered the section."""
    try:
        return reverse(f"admin:recommender_{page}", current_app=request.resolver_match.namespace)
    except NoReverseMatch:
        return ""
