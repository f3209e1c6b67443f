"""Holds a whole file's lines in a scratch database, so that nothing is stored before all is understood.

It is a nameless SQLite file, which sorts in flat memory and is gone when the process is.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from threading import Lock
from typing import Any, TypeVar

from django.utils import timezone

from recommender.core.db import batched, value_lists
from recommender.identity.file_customers import FileCustomer
from recommender.importing.errors import Cause
from recommender.importing.lines import Line, Page, RatingLine, Skip

T = TypeVar("T", Line, RatingLine, Skip, FileCustomer)

_TABLES = {"events": Line, "returns": Line, "ratings": RatingLine, "skips": Skip, "customers": FileCustomer}


class Stage:
    def __init__(self) -> None:
        self.created = timezone.now()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._helper, self._turn = ThreadPoolExecutor(1), Lock()
        self._db.execute("PRAGMA journal_mode = OFF")
        for table, row in _TABLES.items():
            self._db.execute(f"CREATE TABLE {table} ([{'], ['.join(row._fields)}])")  # type: ignore[attr-defined]

    def close(self) -> None:
        self._helper.shutdown()
        self._db.close()

    def take(self, page: Page) -> None:
        for table in _TABLES:
            self.add(table, list(getattr(page, table)))

    def add(self, table: str, rows: Sequence[tuple]) -> None:
        for listed, parameters in value_lists(rows, "?"):
            with self._turn:
                self._db.execute(f"INSERT INTO {table} VALUES {listed}", parameters)

    def settle(self) -> int:
        """Tells repeated rows apart, and keeps only each newest rating. Counts the ratings that go."""
        for table in ("events", "returns"):
            # The nth repeat of a row gets the fingerprint plus n, in this file and in any that overlaps it.
            self._db.executescript(f"""
                CREATE TABLE repeats (id INTEGER PRIMARY KEY, n);
                INSERT INTO repeats
                SELECT rowid, row_number() OVER (PARTITION BY fingerprint ORDER BY rowid) - 1 FROM {table}
                WHERE fingerprint IN (SELECT fingerprint FROM {table} GROUP BY 1 HAVING count(*) > 1);
                UPDATE {table}
                SET fingerprint = fingerprint + (SELECT n FROM repeats WHERE id = {table}.rowid)
                WHERE rowid IN (SELECT id FROM repeats WHERE n);
                DROP TABLE repeats;
            """)
        return self._db.execute("""
            DELETE FROM ratings WHERE rowid IN (
                SELECT id FROM (
                    SELECT rowid id, row_number() OVER newest_first n FROM ratings
                    WHERE (person, product) IN
                        (SELECT person, product FROM ratings GROUP BY 1, 2 HAVING count(*) > 1)
                    WINDOW newest_first AS (PARTITION BY person, product ORDER BY time DESC, rowid DESC)
                ) WHERE n > 1
            )
        """).rowcount

    def events(self, size: int) -> Iterator[list[Line]]:
        return self._ahead(self._read(Line, "SELECT * FROM events ORDER BY time, rowid", size))

    def returns(self, size: int) -> Iterator[list[Line]]:
        return self._read(Line, "SELECT * FROM returns ORDER BY person, time, number", size)

    def ratings(self, size: int) -> Iterator[list[RatingLine]]:
        return self._ahead(self._read(RatingLine, "SELECT * FROM ratings ORDER BY time, rowid", size))

    def customers(self, size: int) -> Iterator[list[FileCustomer]]:
        return self._read(FileCustomer, "SELECT DISTINCT * FROM customers", size)

    def skips(self) -> Iterator[Skip]:
        return map(Skip._make, self._db.execute("SELECT * FROM skips ORDER BY number, rowid"))

    def count(self, table: str) -> int:
        return self._one(f"SELECT count(*) FROM {table}")[0]

    def span(self, *kinds: int) -> tuple[str, str] | None:
        """The stamps of the first and the last event, of these kinds or of any."""
        where = f"WHERE kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        first, last = self._one(f"SELECT min(time), max(time) FROM events {where}", *kinds)
        return (first, last) if first else None

    def off_scale(self) -> tuple[int, str, int]:
        """How many ratings were numbers off the scale, with the first of them and its line."""
        query = "SELECT count(*), value, min(number) FROM skips WHERE cause = ? AND value GLOB '[0-9]*'"
        return self._one(query, Cause.BAD_RATING.value)

    def _one(self, query: str, *parameters: object) -> Any:
        return self._db.execute(query, parameters).fetchone()

    def _ahead(self, pages: Iterator[list[T]]) -> Iterator[list[T]]:
        """Fetches the next page while the shop's database takes in this one."""

        def fetch() -> list[T]:
            with self._turn:
                return next(pages, [])

        coming = self._helper.submit(fetch)
        while page := coming.result():
            coming = self._helper.submit(fetch)
            yield page

    def _read(self, row: type[T], query: str, size: int) -> Iterator[list[T]]:
        return batched(map(tuple.__new__, repeat(row), self._db.execute(query)), size)  # `_make`, but quicker
