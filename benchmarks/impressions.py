"""What a page's impressions cost to store, write and read: `python -m benchmarks.impressions`.

DATABASE_URL chooses the server on which a throwaway database is made. Sizes need PostgreSQL.

The pages are synthetic. Each has three lists of ten, drawn evenly from 70,000 products, and they go through
the serving code's last stage and the outbox. Every page is a different person's, in no order, which is the
worst case for the index of people.
"""

import os
import random
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import product
from statistics import median
from time import perf_counter, process_time
from uuid import UUID

import django

PRODUCTS = 70_000
CUSTOMERS = 99_999
PLACEMENTS = ("for-you", "similar", "bought-together")
CARDS = 10
TABLE = "recommender_servedpage"

rng = random.Random(0)
KEYS = {
    "integer": [str(number + 1) for number in range(PRODUCTS)],
    "UUID": [str(UUID(int=rng.getrandbits(128), version=4)) for _ in range(PRODUCTS)],
}


def people(kind: str, count: int) -> list[str]:
    from django.http import HttpRequest

    from recommender.identity.visitors import Visit

    if kind == "guest":
        return [Visit(HttpRequest()).own_visitor() for _ in range(count)]
    return [f"user:{number}" for number in rng.sample(range(CUSTOMERS), count)]


def card_lists(person: str, keys: list[str], placements: tuple[str, ...] = PLACEMENTS) -> dict:
    from recommender.engine.terms import Reason, Suggestion
    from recommender.serving.cards import Card, CardList
    from recommender.serving.request import ListRequest
    from recommender.serving.shopper import Shopper

    shopper = Shopper(person)
    lists = {}
    for slug in placements:
        request = ListRequest.of(slug, shopper, count=CARDS)
        cards = [Card(Suggestion(key, 0.0, Reason.TRENDING), None) for key in rng.sample(keys, CARDS)]
        lists[request] = CardList(request, "auto", cards=cards)
    return lists


def record_page(lists: dict, *, inline: bool = False) -> None:
    """Does what a request does: inline tags record a list each, and a widget request all at once."""
    from recommender.serving.record import record_lists
    from recommender.tracking import outbox

    parts = [{request: lists[request]} for request in lists] if inline else [lists]
    with outbox.Outbox() as pending:
        for part in parts:
            record_lists(part, {})
    outbox.deliver(pending)


def print_sizes(connection, page_count: int, *, seen: bool) -> None:
    from recommender.tracking.pages import mark_seen

    print("Bytes a page, with indexes (and without):")
    for key_kind, person_kind, inline in product(KEYS, ("customer", "guest"), (False, True)):
        with connection.cursor() as cursor:
            cursor.execute(f"TRUNCATE {TABLE}")
            for person in people(person_kind, page_count):
                lists = card_lists(person, KEYS[key_kind])
                record_page(lists, inline=inline)
                if seen:
                    mark_seen(person, [card_list.impression.pk for card_list in lists.values()])
            cursor.execute("SELECT pg_total_relation_size(%s), pg_table_size(%s)", [TABLE, TABLE])
            total, table = cursor.fetchone()
        route = "inline tags" if inline else "widget request"
        case = f"{key_kind} keys, {person_kind}, {route}"
        print(f"  {case:50}{total / page_count:6.0f} ({table / page_count:.0f})")


def print_time(name: str, work: Callable, arguments: list) -> None:
    """The clock includes the database server's work, and the CPU time is this process's alone."""
    clock, cpu = [], []
    for argument in arguments:
        started, cpu_started = perf_counter(), process_time()
        work(argument)
        cpu.append(process_time() - cpu_started)
        clock.append(perf_counter() - started)
    print(f"  {name:50}{median(clock) * 1000:6.2f} ({median(cpu) * 1000:.2f})")


def print_times() -> None:
    from recommender.serving.history import read_history

    print("Median ms by the clock (and of CPU):")
    for key_kind, keys in KEYS.items():
        for placements in (PLACEMENTS[:1], PLACEMENTS):
            pages = [card_lists(person, keys, placements) for person in people("customer", 1000)]
            print_time(f"{key_kind} keys, writing a page of {len(placements)}", record_page, pages)
        for page_count in (0, 10, 33, 200):
            person = f"{key_kind} reader {page_count}"
            for _ in range(page_count):
                record_page(card_lists(person, keys[:300]))
            print_time(f"{key_kind} keys, a history of {page_count} pages", read_history, [person] * 1000)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000, help="for each size; 0 gives times alone")
    parser.add_argument("--seen", action="store_true", help="mark each page's lists as seen, with no vacuum")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        if connection.vendor == "postgresql" and options.pages:
            print_sizes(connection, options.pages, seen=options.seen)
        print_times()
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


if __name__ == "__main__":
    main()
