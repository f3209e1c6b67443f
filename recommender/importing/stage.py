"""Holds a whole file's lines in a scratch database, so that nothing is stored before all is understood.

It is a nameless SQLite file, which sorts in flat memory and is gone when the process is.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from threading import Lock
from typing import Any, TypeVar

from django.utils import timezone

from recommender.core.db import batched, value_lists
from recommender.engine.terms import Kind
from recommender.identity.file_customers import FileCustomer
from recommender.importing.lines import CANCELLED, Line, Page, RatingLine, Skip
from recommender.importing.originals import Original

T = TypeVar("T", Line, RatingLine, Skip, FileCustomer)

_TABLES = {"events": Line, "returns": Line, "ratings": RatingLine, "skips": Skip, "customers": FileCustomer}
_ORDERS = "count(DISTINCT coalesce([order], person || time))"


class Stage:
    def __init__(self) -> None:
        self.created = timezone.now()
        self.original = Original([])  # of a mended file
        self.matches_accounts = False
        self._db = sqlite3.connect("", check_same_thread=False)
        self._prefetcher, self._lock = ThreadPoolExecutor(1), Lock()
        self._db.execute("PRAGMA journal_mode = OFF")
        for table, row in _TABLES.items():
            self._db.execute(f"CREATE TABLE {table} ([{'], ['.join(row._fields)}])")  # type: ignore[attr-defined]
        self._db.execute("CREATE TABLE duplicates (fingerprint)")
        self._db.execute("CREATE TABLE raters (person)")  # of the ratings that are new

    def close(self) -> None:
        self._prefetcher.shutdown()
        self._db.close()

    def take(self, page: Page) -> None:
        for table in _TABLES:
            self.add(table, list(getattr(page, table)))

    def add(self, table: str, rows: Sequence[tuple]) -> None:
        for listed, parameters in value_lists(rows, "?"):
            with self._lock:
                self._db.execute(f"INSERT INTO {table} VALUES {listed}", parameters)

    def resolve_repeats(self) -> int:
        """Tells repeated rows apart, and keeps only each newest rating. Counts the ratings that go."""
        if self.matches_accounts:
            self._db.execute("CREATE INDEX customers_by_person ON customers (person)")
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
        return self._prefetched(self._read(Line, "SELECT * FROM events ORDER BY time, rowid", size))

    def returns(self, size: int) -> Iterator[list[Line]]:
        return self._read(Line, "SELECT * FROM returns ORDER BY person, time, number", size)

    def cancelled_lines(self) -> set[tuple[str, str]]:
        """Returns the order and the product of each cancelled line that is not stored."""
        query = "SELECT [order], product FROM returns WHERE kind = ? AND [order] IS NOT NULL"
        return set(self._db.execute(query, [CANCELLED]))

    def ratings(self, size: int) -> Iterator[list[RatingLine]]:
        return self._prefetched(self._read(RatingLine, "SELECT * FROM ratings ORDER BY time, rowid", size))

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

    def first(self, table: str, row: type[T], count: int) -> list[T]:
        return [row._make(values) for values in self._db.execute(f"SELECT * FROM {table} LIMIT ?", [count])]

    def summary(self) -> tuple[int, int, dict[str, float]]:
        """Returns the orders, the customers and the revenue by currency of the lines that are new."""
        new = "FROM events WHERE kind >= 0 AND fingerprint NOT IN (SELECT * FROM duplicates)"
        (orders,) = self._one(f"SELECT count(DISTINCT [order]) {new}")
        people = f"SELECT person {new} UNION SELECT person FROM raters"
        (customers,) = self._one(f"SELECT count(*) FROM ({people}) WHERE person != ''")
        revenue = (
            f"SELECT currency, sum((quantity - refunded) * price) {new} AND price IS NOT NULL GROUP BY 1"
        )
        return orders, customers, dict(self._db.execute(revenue))

    def busiest_buyers(self) -> list[tuple[str, int]]:
        """Returns up to ten people with their numbers of orders, if one has a tenth of the order lines."""
        step = self.count("events") // 2000 | 1  # a sample spares most files the whole count
        sample = "SELECT person FROM events WHERE rowid % ? = 0 AND kind = ?"
        lines = Counter(person for (person,) in self._db.execute(sample, [step, Kind.PURCHASE.value]))
        if not any(person and 10 * count >= lines.total() for person, count in lines.items()):
            return []
        query = (
            f"SELECT person, {_ORDERS} FROM events WHERE kind = ? AND person != '' GROUP BY 1 ORDER BY 2 DESC"
        )
        return self._db.execute(f"{query} LIMIT 10", [Kind.PURCHASE.value]).fetchall()

    def count_orders(self) -> int:
        return self._one(f"SELECT {_ORDERS} FROM events WHERE kind = ?", Kind.PURCHASE.value)[0]

    def names_of_accounts(self, people: Iterable[str]) -> dict[str, set[str]]:
        """Returns the file's ids and addresses for those of these people who are accounts."""
        if not self.matches_accounts:
            return {}
        names: dict[str, set[str]] = defaultdict(set)
        query = """
            SELECT person, name, address FROM customers
            WHERE name != person AND person IN (SELECT value FROM json_each(?))
        """
        with self._lock:
            for person, name, address in self._db.execute(query, [json.dumps(list(set(people)))]):
                names[person] |= {name, address or name}
        return names

    def name_of(self, person: str) -> str:
        """Returns what the file calls a person."""
        return self._one("SELECT min(name) FROM customers WHERE person = ?", person)[0] or person

    def _one(self, query: str, *parameters: object) -> Any:
        return self._db.execute(query, parameters).fetchone()

    def _prefetched(self, pages: Iterator[list[T]]) -> Iterator[list[T]]:
        """Fetches the next page while the shop's database takes in this one."""

        def fetch() -> list[T]:
            with self._lock:
                return next(pages, [])

        coming = self._prefetcher.submit(fetch)
        while page := coming.result():
            coming = self._prefetcher.submit(fetch)
            yield page

    def _read(self, row: type[T], query: str, size: int) -> Iterator[list[T]]:
        return batched(map(tuple.__new__, repeat(row), self._db.execute(query)), size)  # `_make`, but quicker
