"""Moves stored rows from a file's ids to the accounts that a later import matches those ids to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from recommender.core.db import insert
from recommender.importing.lines import RatingLine
from recommender.importing.lookups import id_list, with_products
from recommender.models import Event, MovedRow, Rating, Refund

Movable = type[Event | Rating]


class Move(NamedTuple):
    row: int
    former_person: str
    person: str


def move(model: Movable, moves: list[Move], batch: int) -> None:
    _apply(model, moves)
    insert(MovedRow, Move._fields, moves, batch=batch, table=model._meta.model_name)


def move_back(ids: list[int]) -> None:
    """Reverses these `MovedRow`s, and deletes them."""
    moved = MovedRow.objects.filter(pk__in=id_list(ids))
    for model in (Event, Rating):
        reversed_moves = moved.filter(table=model._meta.model_name).values_list(
            "row", "person", "former_person"
        )
        _apply(model, map(Move._make, reversed_moves))
    moved.delete()


def ratings_to_move(lines: list[RatingLine], names: dict[str, set[str]]) -> dict[tuple[str, str], Move]:
    """Finds these ratings under their accounts' `names` in the file. Returns moves by account and product."""
    owners = {}
    for line in lines if names else ():
        for name in names.get(line.person, ()):
            owners[name, line.product] = line.person
    wanted = {(account, product) for (_name, product), account in owners.items()}
    rated = set(with_products(Rating.objects.all(), "person", wanted).values_list("person", "product"))
    moves = {}
    for rating in with_products(Rating.objects.exclude(batch=None), "person", owners):
        account = owners[rating.person, rating.product]
        if (account, rating.product) not in rated:
            moves[account, rating.product] = Move(rating.pk, rating.person, account)
    return moves


def _apply(model: Movable, moves: Iterable[Move]) -> None:
    ids_by_people = defaultdict(list)
    for row, former_person, person in moves:
        ids_by_people[former_person, person].append(row)
    for (former_person, person), ids in ids_by_people.items():
        rows = model.objects.filter(pk__in=id_list(ids), person=former_person).exclude(batch=None)
        if model is Rating:  # a person has one rating of a product
            rated = Rating.objects.filter(person=person).values_list("product", flat=True)
            rows = rows.exclude(product__in=list(rated))
        else:
            Refund.objects.filter(event__in=id_list(ids)).update(person=person)
        rows.update(person=person)
