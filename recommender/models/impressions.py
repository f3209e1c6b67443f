"""What was shown and what was clicked. An impression is one list, and a page's lists share one row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from secrets import randbits
from time import time_ns
from typing import Any, ClassVar, NamedTuple, Self
from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommender.models.base import KeyField, PackedListsField
from recommender.models.impression_ids import (
    MAX_LISTS,
    Place,
    first_page_id,
    impression_id,
    new_page_id,
    place_of,
    timely_uuid,
)
from recommender.models.placements import LISTING


def timely_id() -> UUID:
    """Returns a random version 7 UUID, for an impression that has no place on a page yet."""
    return timely_uuid(7, time_ns() // 1_000_000, randbits(61))


class Fallback(models.TextChoices):
    """Why a list holds products that its algorithm did not choose."""

    NONE = "", _("no fallback")
    UNTRAINED = "untrained", _("the algorithm has no model yet")
    BROKEN = "broken", _("the model could not be used")
    SHORT = "short", _("the algorithm had too few available products to offer")
    BUSY = "busy", _("the server was too busy")


class ImpressionWriter:
    """Stores impressions that a shop makes itself, through the calls of a model's manager.

    Each gets a row of its own, and keeps its id and its time. To read them, see `ServedPageQuerySet`.
    """

    def create(self, **fields: Any) -> "Impression":
        return self.bulk_create([Impression(**fields)])[0]

    def bulk_create(self, impressions: Iterable["Impression"], **options: Any) -> list["Impression"]:
        impressions = list(impressions)
        ServedPage.objects.bulk_create(map(ServedPage.of, impressions), **options)
        return impressions


@dataclass(kw_only=True)
class Impression:
    """One list that was served to one person. It is stored as a part of a `ServedPage`."""

    objects: ClassVar = ImpressionWriter()

    id: UUID = field(default_factory=timely_id)
    person: str = ""
    placement: str = ""
    algorithm: str = ""
    products: list[str]  # keys, in the order shown
    filled: int = 0  # how many of them came from the fallback
    fallback: str = Fallback.NONE.value
    seen: bool = False  # it came on screen
    time: datetime = field(default_factory=timezone.now)

    @property
    def pk(self) -> UUID:
        return self.id

    def save(self, **options: Any) -> None:
        """Stores a new impression, as `objects.create` does."""
        ServedPage.of(self).save(**options)


class ImpressionCount(NamedTuple):
    placement: str
    algorithm: str
    fallback: str
    impressions: int
    seen: int


class ServedPageQuerySet(models.QuerySet["ServedPage"]):
    """Filter by time with `since` and `before`, which use the primary key. `time` has no index."""

    def since(self, time: datetime) -> Self:
        return self.filter(pk__gte=first_page_id(time))

    def before(self, time: datetime) -> Self:
        return self.filter(pk__lt=first_page_id(time))

    def showing(self, placements: Iterable[str]) -> Self:
        """Narrows to the pages that have a list of any of these placements."""
        wanted = set(placements)
        layouts = []
        for layout in self.values_list("layout", flat=True).distinct():
            if any(placement in wanted for placement, *_others in layout):
                layouts.append(layout)
        return self.filter(layout__in=layouts)

    def impressions(self) -> Iterator[Impression]:
        """Yields the pages' lists, oldest first."""
        for page in self.order_by("pk"):
            yield from page.impressions()

    def find_impression(self, wanted: UUID) -> Impression | None:
        place = place_of(wanted)
        pages = self.filter(pk=place.page_id) if place else self.filter(given_id=wanted)
        for impression in pages.impressions():
            if impression.id == wanted:
                return impression
        return None

    def count_impressions(self) -> list[ImpressionCount]:
        """Counts the lists, and those that came on screen, by placement, algorithm and fallback."""
        served: dict[tuple[str, str, str], int] = defaultdict(int)
        seen: dict[tuple[str, str, str], int] = defaultdict(int)
        alike = self.values_list("layout", "seen_bits").annotate(pages=models.Count("*"))
        for layout, seen_bits, pages in alike:
            for index, (placement, algorithm, fallback, _filled) in enumerate(layout):
                served[placement, algorithm, fallback] += pages
                if seen_bits & _bit(index):
                    seen[placement, algorithm, fallback] += pages
        return [ImpressionCount(*group, served[group], seen[group]) for group in served]

    def mark_seen(self, impressions: Iterable[UUID]) -> None:
        """Notes that these lists came on screen, if they are on these pages."""
        bits_by_page: dict[int, int] = defaultdict(int)
        given_ids = []
        for impression in impressions:
            place = place_of(impression)
            if place:
                bits_by_page[place.page_id] |= _bit(place.list_index)
            else:
                given_ids.append(impression)
        for page_id, bits in sorted(bits_by_page.items()):
            self.filter(pk=page_id).update(seen_bits=models.F("seen_bits").bitor(bits))
        if given_ids:
            self.filter(given_id__in=given_ids).update(seen_bits=_bit(0))


class ServedPage(models.Model):
    """The lists that one request served to one person. Make one with `start` or `of`.

    This is a busy shop's largest table. PostgreSQL pads a row least if its widest numbers come first, and
    adds eight bytes to it for a ninth column.
    """

    id = models.BigIntegerField(primary_key=True)  # see `impression_ids`
    time = models.DateTimeField()
    seen_bits = models.SmallIntegerField(default=0)  # bit n is set once list n has come on screen
    widget_count = models.SmallIntegerField(default=0)  # of its lists, or 0 if it holds a listing
    person = KeyField()
    # For each list: its placement, algorithm, fallback and `filled`. Many pages have the same layout,
    # so the database can count them by it.
    layout: Any = PackedListsField(default=list)
    products: Any = PackedListsField(default=list)  # for each list, its keys
    # The id of the page's only list, if that does not name its place: a shop or the first release wrote it.
    given_id = models.UUIDField(null=True, unique=True)

    objects = ServedPageQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["person", "id"], name="recommender_page_person")]

    def __str__(self) -> str:
        return f"Page of {self.time}"

    @classmethod
    def start(cls, person: str, time: datetime) -> Self:
        """Returns an unsaved page with no lists."""
        return cls(id=new_page_id(time), time=time, person=person)

    @classmethod
    def of(cls, impression: Impression) -> Self:
        """Returns an unsaved page of one list, which keeps its id."""
        page = cls.start(impression.person, impression.time)
        page.given_id = impression.id
        page.add(impression)
        return page

    def has_room_for(self, impression: Impression) -> bool:
        """A listing's page holds nothing else, so that the query for fatigue can leave it out."""
        return 0 < self.widget_count < MAX_LISTS and impression.placement != LISTING

    def add(self, impression: Impression) -> Impression:
        """Appends a list, and returns it with the id and the time that it has on this page."""
        index = len(self.layout)
        self.layout.append(
            [impression.placement, impression.algorithm, impression.fallback, str(impression.filled)]
        )
        self.products.append([str(key) for key in impression.products])
        if impression.seen:
            self.seen_bits |= _bit(index)
        if impression.placement != LISTING:
            self.widget_count += 1
        return replace(impression, id=self._impression_id(index), time=self.time)

    def impressions(self) -> Iterator[Impression]:
        for index, (placement, algorithm, fallback, filled) in enumerate(self.layout):
            yield Impression(
                id=self._impression_id(index),
                person=self.person,
                placement=placement,
                algorithm=algorithm,
                products=self.products[index],
                filled=int(filled),
                fallback=fallback,
                seen=bool(self.seen_bits & _bit(index)),
                time=self.time,
            )

    def _impression_id(self, index: int) -> UUID:
        return self.given_id or impression_id(Place(self.id, index), self.products[index])


def _bit(index: int) -> int:
    return 1 << index


class Click(models.Model):
    """`person` is whoever followed the link, who need not be the one it was served to."""

    impression = models.UUIDField()
    position = models.SmallIntegerField(_("position"))  # from 0
    person = KeyField(_("person"))
    product = KeyField(_("product"))
    placement = models.CharField(_("placement"), max_length=50)
    algorithm = models.CharField(_("algorithm"), max_length=50)
    time = models.DateTimeField(_("time"), default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("click")
        verbose_name_plural = _("clicks")
        constraints = [
            models.UniqueConstraint(fields=["person", "impression", "position"], name="recommender_one_click")
        ]
        indexes = [models.Index(fields=["impression", "position"], name="recommender_click_link")]

    def __str__(self) -> str:
        return f"{self.product} in {self.placement}"
