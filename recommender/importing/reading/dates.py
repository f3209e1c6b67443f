"""Dates and times, however they are spelled."""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from django.utils.timezone import get_default_timezone, get_default_timezone_name
from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables import Table, plain

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[AP])\.?M\b\.?)? ?(?P<zone>[A-Z]{1,4}\b)?"
    r" ?(?:(?P<hours>[-+]\d\d?):?(?P<minutes>\d\d)?\b)?(?: \(.*\))?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?")
_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")
_UTC_IN_HEADER = re.compile(r"(?<![a-z])(UTC|GMT)(?! ?[-+a-z\d])", re.IGNORECASE)  # as in "Created at (UTC)"
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AEST": 10,
    "AEDT": 11,
}
_LANGUAGES = "en cs da de de_AT el es fi fr hu id it nb nl pl pt ro ru sk sv tr uk".split()  # noqa: SIM905
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


class Dates:
    """Reads the dates in a column of a table. Only the other cells can tell what 01/02/2024 is."""

    def __init__(self, table: Table, column: int, order: str = "", usual_order: str = "") -> None:
        """`usual_order` is that of the file's format, and holds where no date shows another."""
        self.order = order  # as given, or as the file has shown so far
        self._table, self._column, self._usual_order = table, column, usual_order
        is_utc = _UTC_IN_HEADER.search(table.header[column]) or get_default_timezone_name() == "UTC"
        self._zone = UTC if is_utc else get_default_timezone()
        self._day = lru_cache(4096)(self._read_day)

    def read(self, text: str) -> datetime | None:
        """None if it is no date. Raises `FileError` if nothing settles which is the day."""
        try:
            found = _iso(text) or self._spelled(text)
        except (ValueError, OverflowError, OSError):
            return None
        return found if found.tzinfo else found.replace(tzinfo=self._zone)

    def _spelled(self, text: str) -> datetime:
        text = " ".join(unicodedata.normalize("NFKC", text[:100]).strip("' ").split())
        if number := _NUMBER.fullmatch(text):
            return _counted(number[1], number[2] or "0")
        if not (clock := CLOCK.search(text)):
            return datetime.combine(self._day(text), time())
        day = f"{text[: clock.start()].removesuffix('T')} {text[clock.end() :]}".strip(" ,-")
        return datetime.combine(self._day(day), _time_of_day(clock))

    def _read_day(self, text: str) -> date:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*map(int, found.groups()))
        if found := _YEAR_LAST.fullmatch(text):
            day, month, year = int(found[1]), int(found[3]), int(found[4])
            if day != month and self._settled_order() == MONTH_FIRST:
                day, month = month, day
            return date(_full_year(year), month, day)
        return _with_month_name(text)

    def _settled_order(self) -> str:
        self.order = self.order or self._shown_order()
        return self.order

    def _shown_order(self) -> str:
        shown: dict[str, str] = {}
        for line, cell in self._table.values([self._column]):
            if (found := _YEAR_LAST.search(cell)) and (order := _order_of(found)) not in shown:
                shown[order] = _("“%(value)s” on line %(line)d") % {"value": found[0], "line": line}
        if DAY_FIRST in shown and MONTH_FIRST in shown:
            message = _("%(day-first)s has the day first, but %(month-first)s has the month first.")
            raise FileError(message % shown, "dates")
        for order in (DAY_FIRST, MONTH_FIRST):
            if order in shown:
                return order
        if "either" in shown and self._usual_order:
            return self._usual_order
        if "either" in shown:
            message = _("The dates, such as %s, could have the day first or the month first.")
            raise FileError(message % shown["either"], "dates")
        return DAY_FIRST


def _iso(text: str) -> datetime | None:
    """The usual case, and by far the quickest. Python would take some Unix times for ISO dates."""
    try:
        return datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _with_month_name(text: str) -> date:
    """Reads a day, a month's name and a year. Other words, such as the weekday, are passed over."""
    names = _month_names()
    words = [plain(word) for word in re.findall(r"[^\W\d_]+", text)]
    months = [names[word] for word in words if word in names]
    numbers = re.findall(r"\d+", text)
    if not months or len(numbers) != 2:
        raise ValueError(text)
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # The last name counts, as "mar." before it is Tuesday in French, Spanish and Italian.
    return date(_full_year(int(year)), months[-1], int(day))


@cache
def _month_names() -> dict[str, int]:
    """Returns the number of each month's name, without those that differ between languages."""
    from babel.dates import get_month_names

    numbers = defaultdict(set)
    for language in _LANGUAGES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    numbers[plain(name)].add(number)
    return {name: min(months) for name, months in numbers.items() if len(months) == 1}


def _full_year(year: int) -> int:
    if year > 99:
        return year
    return year + (2000 if year < 70 else 1900)


def _order_of(found: re.Match[str]) -> str:
    """No country writes the month first between dots."""
    low, high = sorted(numbers := (int(found[1]), int(found[3])))
    if not 0 < low < high <= 31 or low > 12:
        return ""
    if high > 12:
        return DAY_FIRST if numbers[0] == high else MONTH_FIRST
    return "" if found[2] == "." else "either"


def _counted(whole: str, fraction: str) -> datetime:
    """The number of digits tells a spreadsheet's days, 20240131 and Unix time in any unit apart."""
    number = float(f"{whole}.{fraction}")
    if len(whole) == 5 and whole >= "3":
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    if len(whole) in (8, 10, 12, 14) and whole.startswith(("19", "20")):  # as Unix time, 2030 or later
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if len(whole) < 9:
        raise ValueError(whole)
    return datetime.fromtimestamp(number / 1000 ** ((len(whole) - 9) // 3), UTC)


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"].upper() == "P")
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microsecond, _zone(clock))


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if hours := clock["hours"]:
        return timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (clock["minutes"] or "0"))))
    if name := (clock["zone"] or "").upper():
        if name not in _ZONES:
            raise ValueError(name)
        return timezone(timedelta(hours=_ZONES[name]))
    return None
