"""Hides each customer's key that is an e-mail address, as that of a guest's order is.

It is for staff who may not see the shop's accounts.
"""

from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _

from recommender.identity.addresses import is_address
from recommender.serving.mailing import Row


def without_address(key: str) -> str:
    return _("(an e-mail address)") if is_address(key.strip()) else key


def without_addresses(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        yield {**row, "customer": without_address(str(row["customer"]))}
