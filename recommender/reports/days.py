"""Days, as the shop's own clock counts them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from django.conf import settings
from django.utils import timezone

from recommender.models.totals import day_of

ONE_DAY = timedelta(days=1)
EARLIEST = date(1970, 1, 1)
USUAL_DAYS, MOST_DAYS = 30, 731  # of a period that someone asks for


def today() -> date:
    return day_of(timezone.now())


def midnight(day: date) -> datetime:
    """The moment at which a day begins."""
    return datetime.combine(day, time.min, timezone.get_default_timezone() if settings.USE_TZ else None)


@dataclass(frozen=True)
class Period:
    """Both ends are included."""

    start: date
    end: date

    @classmethod
    def last(cls, days: int) -> Self:
        """Today is the last of them."""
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
