"""Days and periods, in the shop's time zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from django.conf import settings
from django.utils import timezone

from recommender.models.totals import day_of

ONE_DAY = timedelta(days=1)
EARLIEST = date(1970, 1, 1)
# The default and the longest period of a report.
DEFAULT_DAYS = 30
MAX_DAYS = 731


def today() -> date:
    return day_of(timezone.now())


def midnight(day: date) -> datetime:
    """Returns the moment at which a day begins."""
    zone = timezone.get_default_timezone() if settings.USE_TZ else None
    return datetime.combine(day, time.min, zone)


@dataclass(frozen=True)
class Period:
    """A range of days, with both ends included."""

    start: date
    end: date

    @classmethod
    def last(cls, days: int) -> Self:
        """Returns the period of so many days that ends today."""
        end = today()
        return cls(end - (days - 1) * ONE_DAY, end)

    def __len__(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def days(self) -> list[date]:
        return [self.start + number * ONE_DAY for number in range(len(self))]

    @property
    def previous(self) -> "Period":
        return Period(self.start - len(self) * ONE_DAY, self.start - ONE_DAY)
