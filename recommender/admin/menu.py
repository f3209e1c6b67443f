"""The menu above our pages: the tabs that this user may open."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.urls import reverse

from recommender.admin.base import Tab, sections_for


@dataclass
class Entry:
    label: Any
    url: str
    about: Any = ""
    is_current: bool = False
    children: list["Entry"] = field(default_factory=list)


def menu(request: Any) -> list[Entry]:
    """Returns the entries in order. Tabs of one group are the children of one entry."""
    tabs: list[Tab] = []
    for section in sections_for(request):
        tabs += section.tabs
    entries: dict[str, Entry] = {}
    for tab in sorted(tabs, key=lambda tab: tab.order):
        url = reverse(f"admin:recommender_{tab.page}", current_app=request.resolver_match.namespace)
        label = str(tab.group or tab.label)
        entry = entries.setdefault(label, Entry(label, url, tab.about))
        entry.children.append(Entry(tab.label, url))
    _mark_current(entries.values(), request.path)
    return list(entries.values())


def _mark_current(entries: Iterable[Entry], path: str) -> None:
    """Marks the tab with the longest address that the path begins with, and its entry."""
    matches = []
    for entry in entries:
        for child in entry.children:
            if path.startswith(child.url):
                matches.append((entry, child))
    if matches:
        entry, child = max(matches, key=lambda pair: len(pair[1].url))
        entry.is_current = True
        child.is_current = True
