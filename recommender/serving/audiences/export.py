"""An audience, or a group of products, as rows for a mailing tool."""

from collections.abc import Iterable, Iterator, Sequence

from recommender.catalog import get_catalog
from recommender.core.db import batched
from recommender.core.products import by_key, reference_of
from recommender.identity.accounts import accounts_of
from recommender.identity.addresses import mailing_addresses
from recommender.models import Impression
from recommender.serving.audiences.finding import AudienceMember
from recommender.serving.audiences.target import Target
from recommender.serving.mailing import PRODUCT_COLUMNS, Row, product_cells
from recommender.serving.record import record_links

COLUMNS = ("for", "rank", "customer", "score", "reason")
GROUP_COLUMNS = ("product_id", "title", "brand", *PRODUCT_COLUMNS[1:])

# The reports show clicks and revenue under these names, beside the placements.
_AUDIENCE = "audience"
_PRODUCT_GROUP = "product-group"


def audience_rows(
    name: str, target: Target, members: Sequence[AudienceMember], base_url: str = ""
) -> Iterator[Row]:
    """Yields `COLUMNS` for each member. With `base_url`, it adds their address and the product's columns."""
    for batch in batched(enumerate(members, 1)):
        people = [member.customer for _rank, member in batch]
        extras = _mailing_cells(people, target, base_url) if base_url else {}
        for rank, (customer, score, reason) in batch:
            row = {
                "for": name,
                "rank": rank,
                "customer": customer,
                "score": round(score, 6),
                "reason": reason,
            }
            yield {**row, **extras.get(customer, {})}


def _mailing_cells(people: list[str], target: Target, base_url: str) -> dict[str, Row]:
    accounts = accounts_of(people)
    addresses = mailing_addresses(people, accounts)
    cells: dict[str, Row] = {person: {"email": addresses.get(person)} for person in people}
    if target.product is None:
        return cells
    catalog = get_catalog()
    item = catalog.describe(target.product)
    tokens = record_links([_impression(_AUDIENCE, person, target.key) for person in people])
    for person, token in zip(people, tokens, strict=True):
        price = catalog.price(target.product, None, accounts.get(person))
        cells[person] = {**cells[person], **product_cells(item, price, token, base_url)}
    return cells


def group_rows(keys: Iterable[str], base_url: str) -> Iterator[Row]:
    """Yields `GROUP_COLUMNS` for each of these products that still exists."""
    catalog = get_catalog()
    for batch in batched(keys):
        products = by_key(batch)
        tokens = record_links([_impression(_PRODUCT_GROUP, "", key) for key in products])
        for product, token in zip(products.values(), tokens, strict=True):
            item = catalog.describe(product)
            cells = product_cells(item, catalog.price(product, None, None), token, base_url)
            yield {"product_id": reference_of(product), "brand": item.brand, **cells}


def _impression(source: str, person: str, product: str) -> Impression:
    return Impression(person=person, placement=source, algorithm=source, products=[product])
